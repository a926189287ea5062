//! A task's options, which its help declares: a line `  --name VALUE  text`, or `  --name  text`.
//! A word after the task's name, as in `vendor DIR:`, declares one plain argument.

use std::path::PathBuf;

use crate::Result;

pub struct Args(Vec<(String, String)>);

impl Args {
    pub fn parse(help: &str, words: &[String]) -> Result<Self> {
        let (mut given, mut words) = (Vec::new(), words.iter());
        let mut plain = help.split(':').next().and_then(|usage| usage.split(' ').nth(1));
        while let Some(word) = words.next() {
            if let Some(name) = plain.take_if(|_| !word.starts_with('-')) {
                given.push((name.to_owned(), word.clone()));
                continue;
            }
            let (name, attached) =
                word.split_once('=').map_or((&**word, None), |(n, v)| (n, Some(v)));
            let mut forms = help.lines().skip(1).filter_map(|line| line.trim().split("  ").next());
            let form = forms
                .find(|form| form.starts_with("--") && form.split(' ').next() == Some(name))
                .ok_or_else(|| format!("unknown option {word:?}; see --help"))?;
            let value = match attached {
                None if form == name => "",
                None => words.next().ok_or_else(|| format!("{name} needs a value: {form}"))?,
                Some(_) if form == name => return Err(format!("{name} takes no value").into()),
                Some(value) => value,
            };
            given.push((name.to_owned(), value.to_owned()));
        }
        Ok(Self(given))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|given| given.0 == name).map(|given| given.1.as_str())
    }

    /// The items of an option that may be repeated, or hold a list with commas.
    pub fn list(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|given| given.0 == name).flat_map(|given| given.1.split(',')).collect()
    }

    /// The items of [`Self::list`], which must be positive integers.
    pub fn counts(&self, name: &str) -> Result<Vec<usize>> {
        let count = |text: &str| {
            let count = text.trim().parse().ok().filter(|&count| count > 0);
            count.ok_or_else(|| format!("{name} takes positive integers, not {text:?}").into())
        };
        self.list(name).into_iter().map(count).collect()
    }

    /// The absolute path of a directory that must exist.
    pub fn directory(&self, name: &str) -> Result<Option<PathBuf>> {
        let find = |path: &str| {
            let found = std::fs::canonicalize(path).ok().filter(|found| found.is_dir());
            found.ok_or_else(|| format!("{name}: {path} is not a directory").into())
        };
        self.value(name).map(find).transpose()
    }
}
