//! AWS event streams: the input as it is, and as headers and payloads inside frames whose CRCs are right.

#![no_main]

use toolstream::Dialect;
use toolstream_fuzz::{aws, cuts, decoding::Settings, dice::Dice, runs};

const NAMES: [&str; 6] =
    [":event-type", ":message-type", ":exception-type", ":error-code", ":error-message", ":content-type"];
const VALUES: [&str; 6] = ["event", "exception", "error", "contentBlockDelta", "messageStop", "throttlingException"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let rng = &mut cuts::rng_for(input);
    let settings = Settings::random(Some(Dialect::Bedrock), rng);
    settings.check_body(input, rng);
    settings.check_body(&with_mended_crcs(input).unwrap_or_else(|| built_frames(input)), rng);
});

/// A recorded stream that the fuzzer has edited, framed afresh so that the edit gets past the CRCs.
fn with_mended_crcs(mut input: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    while let Some((headers, payload)) = take_frame(&mut input) {
        body.extend(aws::frame(headers, payload));
    }
    (!body.is_empty()).then_some(body)
}

fn take_frame<'a>(input: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let number_at = |at: usize| Some(u32::from_be_bytes(*input.get(at..)?.first_chunk()?) as usize);
    let (frame_len, headers_len) = (number_at(0)?, number_at(4)?);
    input.split_off(..frame_len)?.get(12..frame_len.checked_sub(4)?)?.split_at_checked(headers_len)
}

/// The first half of the input makes the events, and the second says how each is framed.
fn built_frames(input: &[u8]) -> Vec<u8> {
    let (content, framing) = input.split_at(input.len() / 2);
    let dice = &mut Dice(framing);
    let frames = runs::events(Dialect::Bedrock, &mut Dice(content)).into_iter().map(|event| {
        let headers = aws::header(":event-type", event.name.as_bytes());
        match dice.byte() {
            ..200 => aws::frame(&headers, &event.payload),
            200..240 => aws::frame(&[headers, any_header(dice), any_header(dice)].concat(), &event.payload),
            240..246 => aws::frame(&headers, dice.bytes(200)),
            246..250 => aws::frame(dice.bytes(40), &event.payload),
            250..253 => aws::prelude(any_length(dice), any_length(dice)),
            _ => {
                let mut frame = aws::frame(&headers, &event.payload);
                runs::mutate(&mut frame, dice);
                frame
            }
        }
    });
    frames.flatten().collect()
}

fn any_header(dice: &mut Dice<'_>) -> Vec<u8> {
    const LENGTHS_BY_TYPE: [(u8, usize); 8] = [(0, 0), (1, 0), (2, 1), (3, 2), (4, 4), (5, 8), (8, 8), (9, 16)];
    let name = dice.pick(&NAMES);
    match dice.below(3) {
        0 => aws::header(name, dice.pick(&VALUES).as_bytes()),
        1 => aws::header(name, dice.bytes(24)),
        _ => {
            let (kind, len) = dice.pick(&LENGTHS_BY_TYPE);
            [&[name.len() as u8], name.as_bytes(), &[kind], &vec![dice.byte(); len]].concat()
        }
    }
}

fn any_length(dice: &mut Dice<'_>) -> u32 {
    dice.pick(&[0_u32, 16, 128 << 10, 64 << 20, u32::MAX]).wrapping_add(dice.below(40) as u32)
}
