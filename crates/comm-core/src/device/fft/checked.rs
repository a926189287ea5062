//! The way to a backend's transforms: every argument is checked here, once.

use std::ops::Range;

use super::{Direction, Fft, Geometry, Job, Multiplier, Precision, Transformer};
use crate::backend::{View, ViewMut};
use crate::{Device, Error, Result};

fn fft_of(device: &Device) -> Result<&dyn Fft> {
    let device_name = || device.name().into();
    let lacks = || Error::Unsupported { rank: None, device: device_name(), what: "FFTs".into() };
    device.0.fft().ok_or_else(lacks)
}

fn no_part(range: &Range<usize>, bytes: usize) -> Error {
    Error::invalid(format_args!("bytes {range:?} are no contiguous part of an array of {bytes}"))
}

/// The bytes of a contiguous array that lie in `range`.
///
/// # Errors
/// [`Error::Invalid`] if it is scattered, or too short.
pub fn bytes_at(array: View<'_>, range: Range<usize>) -> Result<View<'_>> {
    let part = match array {
        View::Host(bytes) => bytes.get(range.clone()).map(View::Host),
        View::Device(region) => region.part(range.start, range.len()).map(View::Device),
        View::Scattered(_) => None,
    };
    part.ok_or_else(|| no_part(&range, array.bytes()))
}

/// [`bytes_at`], for writing.
pub fn bytes_at_mut(array: ViewMut<'_>, range: Range<usize>) -> Result<ViewMut<'_>> {
    let bytes = array.as_view().bytes();
    let part = match array {
        ViewMut::Host(bytes) => bytes.get_mut(range.clone()).map(ViewMut::Host),
        ViewMut::Device(region) => region.part(range.start, range.len()).map(ViewMut::Device),
        ViewMut::Scattered(_) => None,
    };
    part.ok_or_else(|| no_part(&range, bytes))
}

/// Whether the kernels of `device` can work on `array` where it lies.
pub fn is_usable_on(device: &Device, array: View<'_>) -> bool {
    match array {
        View::Host(_) => device.is_host(),
        View::Device(region) => region.device() == device,
        View::Scattered(_) => false,
    }
}

fn check(device: &Device, precision: Precision, array: View<'_>, bytes: usize) -> Result<()> {
    let start = match array {
        View::Host(bytes) => bytes.as_ptr().addr(),
        View::Device(region) => region.offset(),
        View::Scattered(_) => 0,
    };
    let fault = if !is_usable_on(device, array) {
        "is not contiguous there"
    } else if array.bytes() != bytes {
        "has another size"
    } else if !start.is_multiple_of(precision.real_bytes()) {
        "is misaligned"
    } else {
        return Ok(());
    };
    let (device, real) = (device.name(), precision.name());
    Err(Error::invalid(format_args!(
        "a kernel on {device} takes {bytes} bytes of {real}, but the array {fault}"
    )))
}

/// Checks that two arrays have no byte in common, as two handles on one buffer may.
///
/// # Errors
/// [`Error::Invalid`].
pub fn check_disjoint(written: View<'_>, read: View<'_>) -> Result<()> {
    if matches!((written, read), (View::Device(a), View::Device(b)) if a.overlaps(b)) {
        return Err(Error::invalid("the two arrays of an FFT or a product overlap"));
    }
    Ok(())
}

/// A device's [`Transformer`], behind the checks that it relies on.
pub struct Transforming {
    /// `None` if there is nothing to transform.
    transformer: Option<Box<dyn Transformer>>,
    geometry: Geometry,
    device: Device,
}

impl Transforming {
    /// Plans the transforms of `geometry`.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the device has no FFTs, or none in this precision;
    /// [`Error::TooLarge`] or [`Error::OutOfMemory`].
    pub fn new(device: &Device, geometry: Geometry) -> Result<Self> {
        geometry.check()?;
        let plan = || fft_of(device)?.transformer(device, &geometry);
        let transformer = (geometry.values() > 0).then(plan).transpose()?;
        Ok(Self { transformer, geometry, device: device.clone() })
    }

    /// What it transforms.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// Submits a transform; see [`Job`].
    ///
    /// # Errors
    /// [`Error::Invalid`], before anything is touched, unless the arrays are as a job's must be.
    pub fn run(
        &mut self,
        direction: Direction,
        source: Option<View<'_>>,
        mut target: ViewMut<'_>,
        factor: f64,
    ) -> Result<()> {
        let Self { transformer: Some(transformer), geometry, device } = self else { return Ok(()) };
        let (from, to) = match direction {
            Direction::Forward => (geometry.field_bytes(), geometry.spectrum_bytes()),
            Direction::Inverse => (geometry.spectrum_bytes(), geometry.field_bytes()),
        };
        check(device, geometry.precision, target.as_view(), to)?;
        match source {
            Some(source) => {
                check(device, geometry.precision, source, from)?;
                check_disjoint(target.as_view(), source)?;
            }
            None if geometry.is_real => return Err(Error::invalid("a real FFT takes two arrays")),
            None => {}
        }
        transformer.run(Job { direction, source, target: target.reborrow(), factor })
    }
}

/// A device's [`Multiplier`], behind the checks that it relies on.
pub struct Multiplying {
    multiplier: Box<dyn Multiplier>,
    precision: Precision,
    device: Device,
}

impl Multiplying {
    /// Prepares the pointwise kernels.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the device has no FFTs, or none in this precision.
    pub fn new(device: &Device, precision: Precision) -> Result<Self> {
        let multiplier = fft_of(device)?.multiplier(precision)?;
        Ok(Self { multiplier, precision, device: device.clone() })
    }

    /// See [`Multiplier::scale`].
    ///
    /// # Errors
    /// [`Error::Invalid`] unless `x` is whole reals, contiguous on the device.
    pub fn scale(&mut self, x: ViewMut<'_>, factor: f64) -> Result<()> {
        let bytes = x.as_view().bytes().next_multiple_of(self.precision.real_bytes());
        if bytes == 0 {
            return Ok(());
        }
        check(&self.device, self.precision, x.as_view(), bytes)?;
        self.multiplier.scale(x, factor)
    }

    /// See [`Multiplier::multiply`].
    ///
    /// # Errors
    /// [`Error::Invalid`] unless the two are as many complex values, contiguous and apart on the
    /// device.
    pub fn multiply(&mut self, x: ViewMut<'_>, y: View<'_>, conjugate: bool) -> Result<()> {
        let bytes = x.as_view().bytes().next_multiple_of(self.precision.complex_bytes());
        if bytes == 0 {
            return Ok(());
        }
        check(&self.device, self.precision, x.as_view(), bytes)?;
        check(&self.device, self.precision, y, bytes)?;
        check_disjoint(x.as_view(), y)?;
        self.multiplier.multiply(x, y, conjugate)
    }
}
