//! One use of an example, and what it must print.

use std::fmt;

pub enum Input {
    None,
    /// A file in the `--data` directory.
    Data(&'static str),
    /// A file's name, and what to write into it.
    Text(&'static str, Vec<u8>),
}

enum Demand {
    Line(&'static str),
    Near { key: &'static str, value: f64, within: f64 },
    Same(&'static str),
    Refusal(&'static str),
}

#[must_use]
pub struct Case {
    command: &'static str,
    pub input: Input,
    pub ranks: &'static [usize],
    pub under_mpi: bool,
    pub on_devices: bool,
    demands: Vec<Demand>,
}

impl Case {
    /// An example's name and options, to be run on 4 ranks: as threads, and as processes.
    pub fn new(command: &'static str) -> Self {
        let (input, demands) = (Input::None, Vec::new());
        Self { command, input, ranks: &[4], under_mpi: true, on_devices: false, demands }
    }

    /// Passes a real file.
    pub fn data(self, name: &'static str) -> Self {
        Self { input: Input::Data(name), ..self }
    }

    /// Passes a file with these contents.
    pub fn file(self, name: &'static str, text: impl Into<Vec<u8>>) -> Self {
        Self { input: Input::Text(name, text.into()), ..self }
    }

    pub fn ranks(self, ranks: &'static [usize]) -> Self {
        Self { ranks, ..self }
    }

    pub fn threads_only(self) -> Self {
        Self { under_mpi: false, ..self }
    }

    /// Also runs with `--device` and each of the project's devices.
    #[allow(dead_code, reason = "only examples that take --device use it")]
    pub fn on_devices(self) -> Self {
        Self { on_devices: true, ..self }
    }

    /// Demands a `key: value…` line. Reals must agree to 1e-10 of the largest, all else exactly.
    pub fn prints(self, line: &'static str) -> Self {
        self.demand(Demand::Line(line))
    }

    pub fn prints_near(self, key: &'static str, value: f64, within: f64) -> Self {
        self.demand(Demand::Near { key, value, within })
    }

    /// Demands the same value from every run of this case.
    pub fn prints_the_same(self, key: &'static str) -> Self {
        self.demand(Demand::Same(key))
    }

    /// Demands a failure, with one line that contains `cause`.
    pub fn refuses(self, cause: &'static str) -> Self {
        self.demand(Demand::Refusal(cause))
    }

    fn demand(mut self, demand: Demand) -> Self {
        self.demands.push(demand);
        self
    }

    pub fn example(&self) -> &str {
        self.command.split(' ').next().unwrap_or_default()
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.command.split(' ').skip(1)
    }

    /// `first` is what the case's first run printed. A launcher adds errors of its own.
    pub fn judge(&self, printed: &Printed, first: &Printed, launched: bool) -> Result<(), String> {
        let must_fail = self.demands.iter().any(|demand| matches!(demand, Demand::Refusal(_)));
        if printed.succeeded == must_fail {
            return Err(if must_fail { "it succeeded" } else { "it failed" }.into());
        }
        self.demands.iter().try_for_each(|demand| {
            let (is_met, wanted) = match *demand {
                Demand::Line(line) => {
                    let (key, wanted) = line.split_once(':').unwrap_or((line, ""));
                    (
                        printed.value(key).is_some_and(|value| agree(value, wanted)),
                        format!("`{line}`"),
                    )
                }
                Demand::Near { key, value, within } => {
                    let found = printed.value(key).and_then(|text| text.parse::<f64>().ok());
                    let is_near = found.is_some_and(|found| (found - value).abs() <= within);
                    (is_near, format!("`{key}:` within {within} of {value}"))
                }
                Demand::Same(key) => {
                    let before = first.value(key);
                    let wanted = format!("`{key}: {}`, as before", before.unwrap_or("…"));
                    (before.is_some() && printed.value(key) == before, wanted)
                }
                Demand::Refusal(cause) => {
                    let naming = printed.errors.iter().filter(|line| line.contains(cause)).count();
                    let is_alone = launched || printed.errors.len() == 1;
                    (naming == 1 && is_alone, format!("one line, with `{cause}`"))
                }
            };
            if is_met { Ok(()) } else { Err(format!("expected {wanted}")) }
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.input {
            Input::None => f.write_str(self.command),
            Input::Data(name) | Input::Text(name, _) => write!(f, "{} {name}", self.command),
        }
    }
}

fn agree(found: &str, wanted: &str) -> bool {
    let [found, wanted] = [found, wanted].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let number = |word: &str| word.parse::<f64>().ok();
    let largest = wanted.iter().filter_map(|word| number(word)).map(f64::abs).fold(0.0, f64::max);
    let is_whole = |word: &&str| word.parse::<i128>().is_ok();
    let tolerance = if found.iter().chain(&wanted).all(is_whole) { 0.0 } else { 1e-10 * largest };
    let is_close = |a, b| number(a).zip(number(b)).is_some_and(|(a, b)| (a - b).abs() < tolerance);
    found.len() == wanted.len()
        && found.iter().zip(&wanted).all(|(&a, &b)| a == b || is_close(a, b))
}

/// What a run of an example came to.
#[derive(Clone, Default)]
pub struct Printed {
    pub succeeded: bool,
    pub lines: Vec<String>,
    pub errors: Vec<String>,
}

impl Printed {
    /// The value of `key`, if it was printed exactly once.
    pub fn value(&self, key: &str) -> Option<&str> {
        let mut values =
            self.lines.iter().filter_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        values.next().filter(|_| values.next().is_none()).map(str::trim)
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().chain(&self.errors).try_for_each(|line| writeln!(f, "  {line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::agree;

    #[test]
    fn reals_agree_to_a_fraction_of_the_largest_and_integers_exactly() {
        assert!(agree("2.4e1 1e-12 | 0.0", "24 0 | 0"));
        assert!(!agree("2.4e1 1e-8", "24 0"));
        assert!(!agree("100000000001", "100000000000"));
        assert!(!agree("NaN", "1.5"));
        assert!(!agree("1 2", "1 2 3"));
    }
}
