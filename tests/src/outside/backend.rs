//! A backend as a third party would write it, from `comm-core`'s public items alone. Its memory is
//! the host's, but hidden, so the library can reach it only through the traits.

use std::sync::{Mutex, MutexGuard};

use comm_core::backend::{
    AnyOp, Backend, Builtin, Combine, HostOp, Job, Memory, Mover, Moves, OpKind, Region, Scalar,
    Staging, View, ViewMut,
};
use comm_core::*;

pub struct Vault;

struct Bytes(Mutex<Vec<u8>>);

impl Bytes {
    fn zeros(bytes: usize) -> Self {
        Self(Mutex::new(vec![0; bytes]))
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap()
    }
}

impl Memory for Bytes {
    fn bytes(&self) -> usize {
        self.lock().len()
    }
}

/// Lends a region's bytes. Two regions may share an allocation, so never both at once.
fn with<R>(region: Region<'_>, work: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
    let (memory, bytes) =
        (region.memory::<Bytes>()?, region.offset()..region.offset() + region.bytes());
    Ok(work(&mut memory.lock()[bytes]))
}

impl Backend for Vault {
    fn name(&self) -> &str {
        "vault"
    }

    fn zeros(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Bytes::zeros(bytes)))
    }

    fn upload(&self, from: &[u8], to: Region<'_>) -> Result<()> {
        with(to, |to| to.copy_from_slice(from))
    }

    fn download(&self, from: Region<'_>, to: &mut [u8]) -> Result<()> {
        with(from, |from| to.copy_from_slice(from))
    }

    fn copy(&self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        self.upload(&with(from, |from| from.to_vec())?, to)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn supports(&self, op: Builtin) -> bool {
        kernel(op).is_some()
    }

    fn prepare(&self, moves: Moves<'_>) -> Result<Box<dyn Mover>> {
        Ok(Box::new(Lists { from: moves.from.to_vec(), to: moves.to.to_vec(), unit: moves.unit }))
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn Staging>> {
        Ok(Box::new(Bytes::zeros(bytes)))
    }
}

/// It needs no twin.
impl Staging for Bytes {
    fn memory(&self) -> &dyn Memory {
        self
    }

    fn download(&mut self, bytes: usize, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        read(&self.lock()[..bytes]);
        Ok(())
    }

    fn upload(&mut self, bytes: usize, fill: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        fill(&mut self.lock()[..bytes]);
        Ok(())
    }
}

struct Lists {
    from: Vec<u32>,
    to: Vec<u32>,
    unit: usize,
}

impl Mover for Lists {
    fn run(&mut self, job: Job<'_>) -> Result<()> {
        let (View::Device(source), ViewMut::Device(target)) = (job.source, job.target) else {
            return Err(Error::invalid("the vault was given host memory"));
        };
        let op = match job.op {
            Combine::Builtin(op) => kernel(op),
            Combine::Replace => None,
            Combine::Closure(_) => return Err(Error::invalid("the vault was given a closure")),
        };
        let block = |index: u32| index as usize * self.unit..(index as usize + 1) * self.unit;
        let (source, mut before) = (with(source, |source| source.to_vec())?, Vec::new());
        with(target, |target| {
            for (&from, &to) in self.from.iter().zip(&self.to) {
                before.extend_from_slice(&target[block(to)]);
                match &op {
                    Some(op) => op.combine(&mut target[block(to)], &source[block(from)]),
                    None => target[block(to)].copy_from_slice(&source[block(from)]),
                }
            }
        })?;
        match job.fetched {
            Some(ViewMut::Device(fetched)) => {
                with(fetched, |fetched| fetched[..before.len()].copy_from_slice(&before))
            }
            _ => Ok(()),
        }
    }
}

/// A real backend has kernels of its own. This one borrows the definitions of the ops.
fn kernel(op: Builtin) -> Option<Box<dyn HostOp>> {
    macro_rules! table {
        ($($($scalar:ident $type:ty),* => $ops:tt;)*) => {
            match op.scalar() {
                $($(Scalar::$scalar => table!(@$type, $ops),)*)*
                _ => None,
            }
        };
        (@$type:ty, [$($op:ident),*]) => {
            match op.kind() {
                $(OpKind::$op => Some(Box::new(AnyOp::<$type, _>::new($op))),)*
                _ => None,
            }
        };
    }
    table! {
        I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64
            => [Sum, Prod, Min, Max, LogicalAnd, LogicalOr, LogicalXor, BitAnd, BitOr, BitXor];
        F32 f32, F64 f64 => [Sum, Prod, Min, Max];
        ComplexF32 Complex<f32>, ComplexF64 Complex<f64> => [Sum, Prod];
        LocI32I32 Loc<i32>, LocF32I32 Loc<f32>, LocI64I32 Loc<i64>, LocF64I32 Loc<f64>,
        LocI64I64 Loc<i64, i64>, LocF64I64 Loc<f64, i64> => [MinLoc, MaxLoc];
    }
}
