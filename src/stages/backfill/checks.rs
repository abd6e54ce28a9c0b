//! The specification's rules for a command's arguments, for commands that the driver does not see at once.
//!
//! They refuse only what is certainly wrong. The driver has the last word when the command is enqueued.

use std::ffi::c_void;
use std::ops::Range;
use std::slice;

use crate::api::info::Answer;
use crate::api::object::Object;
use crate::api::*;

const CL_MEM_IMMUTABLE_EXT: u64 = 1 << 6;
const CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: u32 = 0x1065;

pub type Memory = Object<{ Mem::KIND }>;
pub type Sizes = *const usize;

/// # Safety
/// `sizes` is null or has three items.
pub unsafe fn triple(sizes: Sizes) -> Result<[usize; 3], cl_int> {
    // SAFETY: the caller's promise.
    unsafe { sizes.cast::<[usize; 3]>().as_ref() }.copied().ok_or(CL_INVALID_VALUE)
}

/// A fill's pattern, whose size must divide the place and the size of what is filled.
///
/// # Safety
/// `pattern` is null or has `size` bytes.
pub unsafe fn checked_pattern(
    pattern: *const c_void,
    size: usize,
    multiples: [usize; 2],
) -> Result<Vec<u8>, cl_int> {
    let divides = || multiples.iter().all(|multiple| multiple.is_multiple_of(size));
    require(!pattern.is_null() && size.is_power_of_two() && size <= 128 && divides(), CL_INVALID_VALUE)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(pattern.cast(), size) }.to_vec())
}

pub fn writable(memory: Memory) -> Result<(), cl_int> {
    require(memory.value::<u64>(CL_MEM_FLAGS)? & CL_MEM_IMMUTABLE_EXT == 0, CL_INVALID_OPERATION)
}

/// Where a queue's commands run.
#[derive(Clone, Copy)]
pub struct Target {
    pub context: Context,
    pub device: Object<{ Device::KIND }>,
}

impl Target {
    pub fn of(queue: Object<{ Queue::KIND }>) -> Result<Self, cl_int> {
        Ok(Self { context: queue.value(CL_QUEUE_CONTEXT)?, device: queue.related(CL_QUEUE_DEVICE)? })
    }

    /// An object that must belong to the same context, as its answer to `context_query` tells.
    ///
    /// # Safety
    /// `handle` is null or valid.
    pub unsafe fn member<const KIND: Kind>(
        &self,
        handle: Handle<KIND>,
        context_query: u32,
    ) -> Result<Object<KIND>, cl_int> {
        // SAFETY: the caller's promise.
        let object = unsafe { self.device.sibling(handle) }?;
        require(object.value::<Context>(context_query)? == self.context, CL_INVALID_CONTEXT).map(|()| object)
    }

    /// # Safety
    /// `handle` is null or valid.
    pub unsafe fn buffer(&self, handle: Mem) -> Result<Buffer, cl_int> {
        // SAFETY: the caller's promise.
        let memory = unsafe { self.member(handle, CL_MEM_CONTEXT) }?;
        require(memory.value(CL_MEM_TYPE) == Ok(CL_MEM_OBJECT_BUFFER), CL_INVALID_MEM_OBJECT)?;
        let parent = memory.related(CL_MEM_ASSOCIATED_MEMOBJECT).map(|parent| parent.handle);
        let start = if parent.is_ok() { memory.value(CL_MEM_OFFSET)? } else { 0 };
        Ok(Buffer { memory, whole: parent.unwrap_or(handle), start, size: memory.value(CL_MEM_SIZE)? })
    }

    /// # Safety
    /// `handle` is null or valid, and `origin` and `region` are as for `clEnqueueCopyImage`.
    pub unsafe fn image(&self, handle: Mem, origin: Sizes, region: Sizes) -> Result<ImagePart, cl_int> {
        require(self.device.value::<u32>(CL_DEVICE_IMAGE_SUPPORT)? != 0, CL_INVALID_OPERATION)?;
        // SAFETY: the caller's promise.
        let image = unsafe { self.member(handle, CL_MEM_CONTEXT) }?;
        let axes: &[u32] = match image.value(CL_MEM_TYPE)? {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => &[CL_IMAGE_WIDTH],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => &[CL_IMAGE_WIDTH, CL_IMAGE_ARRAY_SIZE],
            CL_MEM_OBJECT_IMAGE2D => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE],
            CL_MEM_OBJECT_IMAGE3D => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH],
            _ => return Err(CL_INVALID_MEM_OBJECT),
        };
        // SAFETY: the caller's promise.
        let ([x, y, z], region) = unsafe { (triple(origin)?, triple(region)?) };
        let mut part = ImagePart { image, origin: [x, y, z, 0], region };
        let mut corner = [x, y, z];
        // With cl_khr_mipmap_image, the coordinate after the last is a level, and no level is larger than the first.
        if part.value::<u32>(CL_IMAGE_NUM_MIP_LEVELS).is_ok_and(|levels| levels > 1) {
            // SAFETY: the caller's promise.
            part.origin[axes.len()] = unsafe { origin.add(axes.len()).read() };
            corner.iter_mut().skip(axes.len()).take(1).for_each(|level| *level = 0);
        }
        for axis in 0..3 {
            let extent = axes.get(axis).map_or(Ok(1), |&name| part.value(name))?;
            require(region[axis] > 0, CL_INVALID_VALUE)?;
            within(corner[axis], region[axis], extent)?;
        }
        Ok(part)
    }

    pub fn svm(&self) -> Result<(), cl_int> {
        let capabilities = self.device.value::<u64>(CL_DEVICE_SVM_CAPABILITIES).unwrap_or(0);
        require(capabilities != 0 && self.device.table.has(Entry::clEnqueueSVMMemcpy), CL_INVALID_OPERATION)
    }

    /// The offset, global size and local size of a launch. An empty one stands for null.
    ///
    /// # Safety
    /// `kernel` belongs to this target, and each list is null or has `dimensions` items.
    pub unsafe fn launch(
        &self,
        kernel: Kernel,
        dimensions: u32,
        lists: [Sizes; 3],
    ) -> Result<[Vec<usize>; 3], cl_int> {
        let device = self.device;
        let limits: Vec<usize> = info::list(device.query(CL_DEVICE_MAX_WORK_ITEM_SIZES))?;
        require((1..=limits.len()).contains(&(dimensions as usize)), CL_INVALID_WORK_DIMENSION)?;
        // SAFETY: the caller's promise.
        let [offset, global, local] = lists.map(|list| unsafe { items(list, dimensions) }.to_vec());
        let version = Version::parse(&info::text(device.query(CL_DEVICE_VERSION))?);
        let may_be_empty = version >= Some(Version::new(2, 1));
        require(may_be_empty || !global.is_empty() && !global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE)?;
        let fits = |(offset, size): (&usize, &usize)| offset.checked_add(*size).is_some();
        require(offset.iter().zip(&global).all(fits), CL_INVALID_GLOBAL_OFFSET)?;
        let (ask, name) = (device.table.clGetKernelWorkGroupInfo, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        // SAFETY: the caller's promise.
        let mut required: Vec<usize> =
            info::list(|room, value, size| unsafe { ask(kernel, device.handle, name, room, value, size) })?;
        required.retain(|size| *size != 0);
        required.truncate(dimensions as usize);
        // No local size now means the required one, which older drivers must be told.
        let local = if local.is_empty() { required.clone() } else { local };
        if local.is_empty() {
            return Ok([offset, global, local]);
        }

        // Not the kernel's own limit, which some drivers understate.
        let group = local.iter().fold(1, |group: usize, size| group.saturating_mul(*size));
        require(
            (1..=device.value(CL_DEVICE_MAX_WORK_GROUP_SIZE)?).contains(&group),
            CL_INVALID_WORK_GROUP_SIZE,
        )?;
        require(local.iter().zip(limits).all(|(size, limit)| *size <= limit), CL_INVALID_WORK_ITEM_SIZE)?;
        let as_required = local.starts_with(&required);
        let uniform = global.iter().zip(&local).all(|(global, local)| global.is_multiple_of(*local));
        require(
            as_required && (uniform || self.may_allow_ragged_groups(version)),
            CL_INVALID_WORK_GROUP_SIZE,
        )?;
        Ok([offset, global, local])
    }

    fn may_allow_ragged_groups(&self, version: Option<Version>) -> bool {
        if version >= Some(Version::new(2, 0)) {
            return self.device.value(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != Ok(CL_FALSE);
        }
        info::text(self.device.query(CL_DEVICE_EXTENSIONS))
            .is_ok_and(|list| list.contains("cl_arm_non_uniform_work_group_size"))
    }
}

fn within(start: usize, size: usize, limit: usize) -> Result<Range<usize>, cl_int> {
    start.checked_add(size).filter(|end| *end <= limit).map(|end| start..end).ok_or(CL_INVALID_VALUE)
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether two ascending runs of ranges share a byte.
pub fn any_overlap(a: impl Iterator<Item = Range<usize>>, b: impl Iterator<Item = Range<usize>>) -> bool {
    let (mut a, mut b) = (a.peekable(), b.peekable());
    while let (Some(first), Some(second)) = (a.peek(), b.peek()) {
        if overlap(first, second) {
            return true;
        }
        _ = if first.end <= second.start { a.next() } else { b.next() };
    }
    false
}

pub struct Buffer {
    pub memory: Memory,
    /// The buffer that this is a part of, or else itself.
    pub whole: Mem,
    start: usize,
    size: usize,
}

impl Buffer {
    /// Where some of its bytes lie in the whole.
    pub fn range(&self, offset: usize, size: usize) -> Result<Range<usize>, cl_int> {
        within(offset, size, self.size).map(|range| self.start + range.start..self.start + range.end)
    }

    /// Where the rows of a box lie in the whole.
    pub fn rows(
        &self,
        origin: [usize; 3],
        region @ [width, height, depth]: [usize; 3],
        pitches: [usize; 2],
    ) -> Result<impl Iterator<Item = Range<usize>>, cl_int> {
        let [row, slice] = actual_pitches(region, pitches)?;
        let place = |[x, y, z]: [usize; 3]| {
            z.saturating_mul(slice).saturating_add(y.saturating_mul(row)).saturating_add(x)
        };
        let first = self.range(place(origin), place([width, height - 1, depth - 1]))?.start;
        let starts = (0..depth).flat_map(move |z| (0..height).map(move |y| first + z * slice + y * row));
        Ok(starts.map(move |start| start..start + width))
    }
}

/// A box's row and slice pitches, where 0 means packed.
pub fn actual_pitches(region: [usize; 3], [row, slice]: [usize; 2]) -> Result<[usize; 2], cl_int> {
    let row = if row == 0 { region[0] } else { row };
    let packed = row.saturating_mul(region[1]);
    let slice = if slice == 0 { packed } else { slice };
    let valid = !region.contains(&0) && row >= region[0] && slice >= packed && slice.is_multiple_of(row);
    require(valid, CL_INVALID_VALUE).map(|()| [row, slice])
}

/// A box that lies within an image.
#[derive(Clone, Copy)]
pub struct ImagePart {
    pub image: Memory,
    pub origin: [usize; 4],
    pub region: [usize; 3],
}

impl ImagePart {
    fn value<T: Answer>(&self, name: u32) -> Result<T, cl_int> {
        let (table, handle) = (self.image.table, self.image.handle);
        // SAFETY: an object's table accepts its handle, and `info` gives a buffer of the stated size.
        info::value(|room, value, size| unsafe { (table.clGetImageInfo)(handle, name, room, value, size) })
    }

    /// The channel order and type.
    pub fn format(&self) -> Result<[u32; 2], cl_int> {
        // SAFETY: a `cl_image_format` is those two numbers.
        self.value(CL_IMAGE_FORMAT).map(|format| unsafe { std::mem::transmute::<u64, [u32; 2]>(format) })
    }

    pub fn size_in_bytes(&self) -> Result<usize, cl_int> {
        Ok(self.region.into_iter().fold(self.value(CL_IMAGE_ELEMENT_SIZE)?, usize::saturating_mul))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let along = |part: &Self, axis: usize| {
            part.origin[axis]..part.origin[axis].saturating_add(part.region.get(axis).copied().unwrap_or(1))
        };
        self.image.handle == other.image.handle
            && (0..4).all(|axis| overlap(&along(self, axis), &along(other, axis)))
    }
}
