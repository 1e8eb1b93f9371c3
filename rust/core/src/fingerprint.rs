//! Tells whether a table has changed, at the speed of memory. It is no defence against forgery.

use crate::runtime::{parallel, scramble};

const CHUNK: usize = 1 << 20;

/// Every step is a bijection of one word's state, so a change within one word always shows.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let chunks = parallel(bytes.chunks(CHUNK), |chunk| {
        let ((lines, rest), mut states) = (chunk.as_chunks::<64>(), [0_u64; 8]);
        for line in lines {
            for (state, word) in states.iter_mut().zip(line.as_chunks().0) {
                let mixed =
                    (*state ^ u64::from_le_bytes(*word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                *state = mixed ^ mixed >> 29;
            }
        }
        joined(
            states
                .into_iter()
                .chain(rest.iter().map(|&byte| byte.into())),
        )
    });
    joined(chunks.into_iter().chain([bytes.len() as u64]))
}

fn joined(words: impl Iterator<Item = u64>) -> u64 {
    words.fold(0, |state, word| scramble(state ^ word))
}

#[cfg(test)]
mod tests {
    use crate::fingerprint::{CHUNK, fingerprint};

    #[test]
    fn flipped_bits_and_swapped_rows_show() {
        let bytes: Vec<u8> = (0..CHUNK + 200).map(|i| (i % 251) as u8).collect();
        let changed = |change: &dyn Fn(&mut Vec<u8>)| {
            let mut other = bytes.clone();
            change(&mut other);
            fingerprint(&other) != fingerprint(&bytes)
        };
        for place in [0, 63, CHUNK - 1, CHUNK, CHUNK + 199] {
            assert!(changed(&|bytes| bytes[place] ^= 128));
        }
        assert!(changed(&|bytes| [7, 71]
            .iter()
            .for_each(|&i| bytes[i] ^= 128)));
        assert!(changed(&|bytes| bytes[..128].rotate_left(64)));
        assert!(changed(&|bytes| bytes.push(0)));
        assert!(!changed(&|_| ()));
    }
}
