//! Reads the fuzzer's bytes as choices, so that a small mutation makes a small change.

pub struct Dice<'a>(pub &'a [u8]);

impl<'a> Dice<'a> {
    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let roll = if bound > 256 { u16::from_le_bytes([self.byte(), self.byte()]) } else { self.byte().into() };
        usize::from(roll) % bound
    }

    /// False once the bytes are spent.
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A run of fewer than `bound` bytes.
    pub fn bytes(&mut self, bound: usize) -> &'a [u8] {
        let len = self.below(bound).min(self.0.len());
        self.0.split_off(..len).unwrap_or_default()
    }
}
