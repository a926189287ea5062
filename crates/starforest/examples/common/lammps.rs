//! Reads the text dumps of LAMMPS.

use std::collections::HashSet;
use std::path::Path;

use starforest::BoxError;

use super::Result;
use super::text::Lines;
use super::trajectory::Frame;

pub struct Dump(Lines);

impl Dump {
    pub fn open(path: &Path) -> Result<Self> {
        Lines::open(path).map(Self)
    }

    pub fn error(&self, reason: &str) -> BoxError {
        self.0.error(reason)
    }

    /// The next frame, with distinct IDs; `None` at the end of the file, unless one `is_needed`.
    pub fn next_frame(&mut self, is_needed: bool) -> Result<Option<Frame>> {
        if !self.advance()? && !is_needed {
            return Ok(None);
        }
        // `dump_modify` can add these two.
        while self.after_item("UNITS").or(self.after_item("TIME")).is_some() {
            self.advance()?;
            self.advance()?;
        }
        self.item("TIMESTEP")?;
        self.integer("the timestep")?;
        self.advance()?;
        self.item("NUMBER OF ATOMS")?;
        let atoms = self.integer("the number of atoms")?;
        self.advance()?;
        self.item("BOX BOUNDS")?;
        let bounds = self.bounds()?;
        if !(bounds[1] - bounds[0]).is_normal() || bounds[1] < bounds[0] {
            return Err(self.0.expected("a box whose lower end is below its upper", self.0.line()));
        }
        self.bounds()?;
        self.bounds()?;
        self.advance()?;
        self.atoms(atoms, Frame { bounds, ..Frame::default() }).map(Some)
    }

    fn atoms(&mut self, count: u64, mut frame: Frame) -> Result<Frame> {
        let columns = self.item("ATOMS")?;
        let column = |name: &str| {
            let found = columns.iter().position(|column| column.eq_ignore_ascii_case(name));
            found.ok_or_else(|| {
                self.0.error(format!("there is no column `{name}`; dump `id x y z`"))
            })
        };
        let (id, [x, y, z]) = (column("id")?, [column("x")?, column("y")?, column("z")?]);
        let mut seen = HashSet::new();
        for atom in 1..=count {
            self.advance()?;
            let (lines, words) = (&self.0, self.0.line().split_whitespace().collect::<Vec<_>>());
            if words.len() != columns.len() || words[0].eq_ignore_ascii_case("ITEM:") {
                let wanted = format!("atom {atom} of {count}, as `{}`", columns.join(" "));
                return Err(lines.expected(&wanted, lines.line()));
            }
            let id = lines.integer(words[id])?;
            if !seen.insert(id) {
                return Err(lines.error(format!("this frame has atom {id} twice")));
            }
            frame.ids.push(id);
            frame.positions.push([
                lines.real(words[x])?,
                lines.real(words[y])?,
                lines.real(words[z])?,
            ]);
        }
        Ok(frame)
    }

    fn advance(&mut self) -> Result<bool> {
        self.0.advance_past_comments('#')
    }

    /// The words that follow `ITEM: name`, if the current line starts so.
    fn after_item(&self, name: &str) -> Option<Vec<String>> {
        let mut words = self.0.line().split_whitespace();
        let is_next =
            |wanted: &str| words.next().is_some_and(|word| word.eq_ignore_ascii_case(wanted));
        let is_item = ["ITEM:"].into_iter().chain(name.split(' ')).all(is_next);
        is_item.then(|| words.map(String::from).collect())
    }

    fn item(&self, name: &str) -> Result<Vec<String>> {
        self.after_item(name)
            .ok_or_else(|| self.0.expected(&format!("`ITEM: {name}`"), self.0.line()))
    }

    /// The next line, which is one integer.
    fn integer(&mut self, what: &str) -> Result<u64> {
        self.advance()?;
        self.0.line().parse().map_err(|_| self.0.expected(what, self.0.line()))
    }

    /// The next line, which has the ends of the box along one axis, and perhaps a tilt.
    fn bounds(&mut self) -> Result<[f64; 2]> {
        self.advance()?;
        match self.0.line().split_whitespace().collect::<Vec<_>>()[..] {
            [low, high] | [low, high, _] => Ok([self.0.real(low)?, self.0.real(high)?]),
            _ => Err(self.0.expected("`LOW HIGH` or `LOW HIGH TILT`", self.0.line())),
        }
    }
}
