//! Asks for a version of the language that the device lists, in place of one that it refuses or that is too old.

use super::case::Case;
use crate::repair::amendment::Amendment;
use crate::repair::options::{asked_version, split_options};
use crate::repair::rejection::Reach;

/// A test suite may ask for any other on purpose.
const REAL_VERSIONS: [u32; 8] = [100, 110, 120, 200, 210, 220, 300, 310];

/// How the names that OpenCL C 2.0 brought begin.
const SINCE_2_0: &str = "sub_group_ get_sub_group_ get_max_sub_group_ get_num_sub_groups get_enqueued_ work_group_ \
    get_global_linear_id get_local_linear_id ctz atomic_load atomic_store atomic_fetch_ atomic_exchange atomic_init \
    atomic_compare_exchange_ atomic_flag atomic_work_item_fence atomic_int atomic_uint memory_order memory_scope \
    to_global to_local to_private";
/// And those of 1.2.
const SINCE_1_2: &str = "popcount printf static extern image1d_ image2d_array_t";

pub fn run(case: &Case, amendment: &mut Amendment) {
    let words = split_options(case.request.options);
    let asked = asked_version(&words);
    let is_std = |value: &[u8]| value.starts_with(b"-cl-std=");
    if words.iter().any(|word| is_std(&word.value))
        && asked.is_none_or(|asked| !REAL_VERSIONS.contains(&asked))
        || case.is_probe()
    {
        return;
    }
    let Some((version, why)) = in_place_of_refused(case, asked).or_else(|| new_enough(case, asked)) else {
        return;
    };
    let option = format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10);
    let others = words.iter().filter(|word| !is_std(&word.value)).map(|word| word.spelling.into());
    // First, where a quote that was left open cannot swallow it.
    let spellings: Vec<_> = [option.clone().into()].into_iter().chain(others).collect();
    amendment.set_options(&spellings, vec![format!("{option} is asked for, because {why}")]);
}

/// The oldest that is no older, or else the newest.
fn in_place_of_refused(case: &Case, asked: Option<u32>) -> Option<(u32, String)> {
    let (asked, listed, rejection) = (asked?, case.request.language_versions, case.rejection);
    let is_named = rejection.mentions(b"std");
    let is_refused = rejection.refuses_options || is_named || rejection.reach == Reach::Anything;
    if !is_refused || listed.contains(&asked) && !is_named {
        return None;
    }
    let others = listed.iter().copied().filter(|&version| version != asked);
    let version = others.clone().filter(|&version| version > asked).min().or(others.max())?;
    Some((version, format!("the device refuses OpenCL C {}.{}", asked / 100, asked / 10 % 10)))
}

fn new_enough(case: &Case, asked: Option<u32>) -> Option<(u32, String)> {
    let listed = case.request.language_versions.iter().copied();
    let newest_1 = listed.clone().filter(|&version| version < 200).max();
    let current = asked.or(newest_1)?;
    [(200, SINCE_2_0, listed.max()), (120, SINCE_1_2, newest_1)].into_iter().find_map(
        |(needed, starts, version)| {
            let version = version.filter(|&version| current < needed && needed <= version)?;
            let is_newer = |word: &&str| starts.split(' ').any(|start| word.starts_with(start));
            let word = case.foreign_words().filter(is_newer).find(|word| case.rejection.suspects(word))?;
            Some((version, format!("`{word}` is not in older versions")))
        },
    )
}
