//! The speed of the repair engine, at the size of the largest real kernel and at ten times that.
//!
//! Arguments name folders of `.cl` files to measure too.

use std::hint::black_box;
use std::time::Duration;
use std::{env, fs};

use clshim::repair::{Request, looks_suspect, repair};

/// ggml's largest kernel file has 111 KB.
const LARGEST_REAL: usize = 112_000;
const ROUNDS: usize = 25;

const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FLT4 half4
#define GLOBAL_SIZE_2_DIMS __private const int global_size_dim0, __private const int global_size_dim1,
#define DEAL_NON_UNIFORM_DIM2(x, y) if (x >= global_size_dim0 || y >= global_size_dim1) { return; }
__constant sampler_t smp_zero = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
";

/// In the style of generators. `@` is the kernel's number, and `$` the qualifier that may be wrong.
const KERNEL: &str = "
// A convolution with constant stride: four output channels for each work item.
static inline FLT4 activate_@(FLT4 value, $ FLT4 *bias) {
  return max(value + bias[0], (FLT4)(0.0f));
}

__kernel void convolution_@(GLOBAL_SIZE_2_DIMS __global const FLT4 *weights_buffer,
                            __global const FLT4 *biases_buffer, __read_only image2d_t src_image,
                            __write_only image2d_t dst_image, int4 shared_int4_0, int4 shared_int4_1) {
  int DST_X = get_global_id(0) * 2;
  int DST_S = get_global_id(1);
  DEAL_NON_UNIFORM_DIM2(DST_X, DST_S);
  FLT4 r_w0 = (FLT4)(0.0f), r_w1 = (FLT4)(0.0f);
  $ FLT4 *weights_cache;
  $ FLT4 *filters_loc = weights_buffer + DST_S * 4 * shared_int4_0.w;
  for (int ky = 0; ky < shared_int4_1.x; ++ky) {
    int yck = ky * shared_int4_1.y + shared_int4_0.z;
    int s = 0;
    do {
      FLT4 src_w0 = read_imageh(src_image, smp_zero, (int2)((DST_X), ((yck) * shared_int4_0.w + (s))));
      FLT4 src_w1 = read_imageh(src_image, smp_zero, (int2)((DST_X + 1), ((yck) * shared_int4_0.w + (s))));
      weights_cache = filters_loc;
      s += 1;
      r_w0 += weights_cache[0] * src_w0.x + weights_cache[1] * src_w0.y;
      r_w1 += weights_cache[0] * src_w1.x + weights_cache[1] * src_w1.y;
      r_w0 += weights_cache[2] * src_w0.z + weights_cache[3] * src_w0.w;
      r_w1 += weights_cache[2] * src_w1.z + weights_cache[3] * src_w1.w;
      filters_loc += 4;
    } while (s < shared_int4_0.w);
  }
  write_imageh(dst_image, (int2)(DST_X, DST_S), activate_@(r_w0, biases_buffer + DST_S));
  if (DST_X + 1 < shared_int4_0.x) {
    write_imageh(dst_image, (int2)(DST_X + 1, DST_S), activate_@(r_w1, biases_buffer + DST_S));
  }
}
";

fn generate(qualifier: &str, size: usize) -> Vec<u8> {
    let kernel = KERNEL.replace('$', qualifier);
    let kernels = (0..size.div_ceil(kernel.len())).map(|number| kernel.replace('@', &number.to_string()));
    (PRELUDE.to_owned() + &kernels.collect::<String>()).into_bytes()
}

fn is_repaired(source: &[u8]) -> bool {
    matches!(repair(source, &Request { repair_unqualified: true, ..Request::default() }), Ok(Some(_)))
}

/// Unlike the wall clock, it stands still while other programs run.
fn cpu_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: `time` is valid for writing.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// In MB/s, from the best round of each source.
fn speed(sources: &[Vec<u8>], job: fn(&[u8]) -> bool) -> f64 {
    let time = |source: &[u8]| {
        let start = cpu_time();
        black_box(job(black_box(source)));
        cpu_time() - start
    };
    let best = sources.iter().filter_map(|source| (0..ROUNDS).map(|_| time(source)).min());
    sources.iter().map(Vec::len).sum::<usize>() as f64
        / 1e6
        / best.map(|time| time.as_secs_f64()).sum::<f64>()
}

fn main() {
    println!("{:36}{:>12}{:>12}{:>18}", "Repair engine, MB/s", "112 KB", "1.12 MB", "time at 10x size");
    for (name, qualifier, job, finds) in [
        ("scan, let through", "__global const", looks_suspect as fn(&[u8]) -> bool, false),
        ("analysis, valid", "__global const", is_repaired, false),
        ("analysis, repair and confirmation", "__constant", is_repaired, true),
    ] {
        let [small, large] = [LARGEST_REAL, 10 * LARGEST_REAL].map(|size| {
            let source = generate(qualifier, size);
            assert_eq!(job(&source), finds, "{name}");
            speed(&[source], job)
        });
        println!("{name:36}{small:>12.0}{large:>12.0}{:>17.1}x", 10.0 * small / large);
    }
    for folder in env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let kernels = paths.filter(|path| path.extension().is_some_and(|extension| extension == "cl"));
        let sources: Vec<_> = kernels.map(|path| fs::read(path).unwrap()).collect();
        let let_through = sources.iter().filter(|source| !looks_suspect(source)).count();
        println!(
            "{folder}: the scan lets {let_through} of {} files through; scan {:.0} MB/s, analysis {:.0} MB/s",
            sources.len(),
            speed(&sources, looks_suspect),
            speed(&sources, is_repaired),
        );
    }
}
