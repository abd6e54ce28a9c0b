//! Clspv ends the process on an option that it does not know, so it gets only those that it does.

use super::flags::{Flag, Step};

/// OpenCL's and Clang's options that Clspv shares. It also knows `-Werror`, but turns on every warning.
const SHARED: &str = "-w -g -O0 -O1 -O2 -O3 -Os -Oz -cl-denorms-are-zero -cl-fast-relaxed-math -cl-finite-math-only
    -cl-fp32-correctly-rounded-divide-sqrt -cl-kernel-arg-info -cl-mad-enable -cl-no-signed-zeros -cl-opt-disable
    -cl-single-precision-constant -cl-unsafe-math-optimizations";

/// Clspv's own, which an application written for it may pass.
const OWN_SWITCHES: &str = "-cl-arm-integer-dot-product -cl-arm-non-uniform-work-group-size -cl-native-math
    -cluster-pod-kernel-args -constant-args-ubo -decorate-nonuniform -distinct-kernel-descriptor-sets -enable-printf
    -fp16 -fp64 -global-offset -global-offset-push-constant -hack-block-order -hack-clamp-width
    -hack-convert-to-float -hack-dis -hack-image1d-buffer-bgra -hack-initializers -hack-inserts
    -hack-logical-ptrtoint -hack-mul-extended -hack-phis -hack-scf -hack-undef -images -inline-entry-points -int8
    -long-vector -module-constants-in-storage-buffer -no-dra -no-inline-single -no-smsv -no-vec3-to-vec4
    -no-zero-allocas -physical-storage-buffers -pod-pushconstant -pod-ubo -relaxed-ubo-layout
    -rewrite-packed-structs -scalar-block-layout -std430-ubo-layout -uniform-workgroup-size -vec3-to-vec4 -work-dim";
const OWN_WITH_VALUES: &str = "-arch=* -enable-feature-macros=* -max-pushconstant-size=* -max-ubo-size=*
    -no-16bit-storage=* -no-8bit-storage=* -printf-buffer-size=* -rounding-mode-rte=* -spv-version=*
    -use-native-builtins=*";

/// Clspv has had these since 2026, and an older one ends the process on them.
const RECENT: &str = "-denorm-preserve=* -denorm-flush-to-zero=*";
/// The file of a Clspv that takes them has this text, and so has that of a clvk which passes them itself.
pub const SIGN_OF_RECENT: &[u8] = b"denorm-flush-to-zero";

/// Clspv refuses the generic address space without this, and misplaces what helpers reach through pointers.
const INLINE: &str = "-inline-entry-points";

/// LLVM takes two dashes as one.
fn with_one_dash(flag: &Flag) -> Flag {
    let value = flag.value.strip_prefix(b"-").filter(|rest| rest.starts_with(b"-")).unwrap_or(&flag.value);
    Flag { spelling: Vec::new(), value: value.into() }
}

/// Whether `flag` is one of these switches, alone or set to a truth value.
fn is_switch(flag: &Flag, switches: &str) -> bool {
    let value = flag.value.splitn(2, |&byte| byte == b'=').nth(1);
    flag.matches_any(switches) && matches!(value, None | Some(b"0" | b"1" | b"true" | b"false"))
}

pub fn is_own_option(flag: &Flag) -> bool {
    let flag = with_one_dash(flag);
    is_switch(&flag, OWN_SWITCHES) || flag.matches_any(OWN_WITH_VALUES) || is_recent(&flag)
}

pub fn is_recent(flag: &Flag) -> bool {
    with_one_dash(flag).matches_any(RECENT)
}

/// Gives the compiler's own macros that are to be undefined.
pub fn clean(flags: &mut Vec<Flag>, step: Step) -> Vec<Vec<u8>> {
    let (mut undefined, mut needs_inlining) = (Vec::<Vec<u8>>::new(), false);
    for flag in std::mem::take(flags) {
        let plain = with_one_dash(&flag);
        match &flag.value[..] {
            [b'-', b'U', name @ ..] => {
                flags.retain(|earlier| defined_name(earlier) != Some(name));
                if is_reserved(name) {
                    undefined.push(name.into());
                }
            }
            [b'-', b'D' | b'I', _, ..] => {
                undefined.retain(|name| defined_name(&flag) != Some(name));
                flags.push(flag);
            }
            // The drivers take this one for themselves.
            b"-create-library" if step == Step::Link => flags.push(flag),
            _ if plain.matches(b"-cl-std") => {
                let (kept, generic) = match plain.value.strip_prefix(b"-cl-std=").unwrap_or_default() {
                    b"CL1.0" | b"CL1.1" | b"CL1.2" | b"CL3.0" => (flag, false),
                    b"CL2.0" | b"CLC++" | b"CLC++2021" => (flag, true),
                    b"cl2.0" | b"CL2.1" | b"CL2.2" => (Flag::new("-cl-std=CL2.0"), true),
                    b"cl3.0" | b"CL3.1" => (Flag::new("-cl-std=CL3.0"), false),
                    _ => continue,
                };
                needs_inlining = generic;
                flags.push(kept);
            }
            _ if is_switch(&plain, SHARED) || is_own_option(&flag) => flags.push(flag),
            _ => {}
        }
    }
    // Clspv optimises objects only once they are linked, and we cannot see into them.
    if needs_inlining || step == Step::Link && !flags.iter().any(|flag| flag.matches(b"-create-library")) {
        add_inlining(flags);
    }
    undefined
}

/// Does nothing if the options already say whether to inline.
pub fn add_inlining(flags: &mut Vec<Flag>) {
    if !flags.iter().any(|flag| with_one_dash(flag).matches(INLINE.as_bytes())) {
        // First, where a quote that was left open cannot swallow it.
        flags.insert(0, Flag::new(INLINE));
    }
}

fn defined_name(flag: &Flag) -> Option<&[u8]> {
    flag.value.strip_prefix(b"-D")?.split(|byte| b"=(".contains(byte)).next()
}

/// Whether a compiler may define it unasked. It must be an identifier, because it goes into the source.
fn is_reserved(name: &[u8]) -> bool {
    [&b"_"[..], b"cl_", b"CL_", b"VULKAN"].iter().any(|start| name.starts_with(start))
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quirks::flags::{parse, spell};

    fn cleaned(options: &str) -> (String, Vec<Vec<u8>>) {
        let mut flags = parse(options.as_bytes());
        let undefined = clean(&mut flags, Step::Compile);
        (String::from_utf8(spell(&flags)).unwrap(), undefined)
    }

    #[test]
    fn keeps_what_clspv_knows_as_it_was_written() {
        let options =
            r#"-D A="1 -Werror 2" -I '/my files' -DB=\"x\" -O3 --fp64=0 -cl-std=CL1.2 -cl-mad-enable"#;
        assert_eq!(cleaned(options).0, options);
    }

    #[test]
    fn drops_the_rest() {
        let options =
            "-Werror -qcom-x -O -O4 -w=x -x spir -o out -cl-std=CL9 -cl-std -create-library -arch -w -I";
        assert_eq!(cleaned(options).0, "-w");
    }

    #[test]
    fn undefining_follows_the_order_of_the_options() {
        assert_eq!(cleaned("-DA=1 -DAB -D F(x)=x -UA -U F -UB -DB=2"), ("-DAB -DB=2".into(), vec![]));
        assert_eq!(
            cleaned("-Ucl_khr_fp16 -U__X -D__X '-U__y\n#error'"),
            ("-D__X".into(), vec![b"cl_khr_fp16".into()])
        );
    }

    #[test]
    fn the_last_standard_decides_on_inlining() {
        assert_eq!(cleaned("-cl-std=CL2.2").0, "-inline-entry-points -cl-std=CL2.0");
        assert_eq!(cleaned("-cl-std=CL2.0 --inline-entry-points").0, "-cl-std=CL2.0 --inline-entry-points");
        assert_eq!(cleaned("-cl-std=CL2.0 -cl-std=CL1.2").0, "-cl-std=CL2.0 -cl-std=CL1.2");
    }
}
