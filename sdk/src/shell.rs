//! Questions about one command of the shell model.

use crate::{Command, Word};

impl Word {
    /// Whether it starts with a dash, and is more than that.
    pub fn is_option(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }
}

impl Command {
    /// The words after the program.
    pub fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Whether it has any of these options. `-rf` has `-r` and `-f`.
    pub fn has_flag(&self, names: &[&str]) -> bool {
        self.flags.iter().any(|flag| names.contains(&flag.as_str()))
    }

    /// The arguments that are not options. An option's separate value counts, as nothing marks it out.
    pub fn operands(&self) -> Vec<&str> {
        self.operands_skipping(&[])
            .into_iter()
            .map(|word| word.text.as_str())
            .collect()
    }

    /// The arguments that are neither options nor the values of the `valued` options.
    ///
    /// ```
    /// let ctx = wasm_hook_sdk::Ctx::shell("git -C app push -f origin");
    /// let operands = ctx.commands()[0].operands_skipping(&["-C"]);
    /// assert_eq!(operands[0].text, "push");
    /// ```
    pub fn operands_skipping(&self, valued: &[&str]) -> Vec<&Word> {
        let (mut operands, mut words) = (Vec::new(), self.args().iter());
        while let Some(word) = words.next() {
            match word.text.as_str() {
                "--" => operands.extend(words.by_ref()),
                option if valued.contains(&option) => drop(words.next()),
                _ if word.is_option() => {}
                _ => operands.push(word),
            }
        }
        operands
    }

    /// The values given to any of these options, as `--name value` or `--name=value`.
    pub fn values_of(&self, names: &[&str]) -> Vec<&str> {
        let args = self.args();
        let value = |(at, word): (usize, &'_ Word)| match word.text.split_once('=') {
            Some((name, _)) if names.contains(&name) => Some(&args[at].text[name.len() + 1..]),
            _ => args
                .get(at + 1)
                .filter(|_| names.contains(&word.text.as_str()))
                .map(|next| next.text.as_str()),
        };
        args.iter().enumerate().filter_map(value).collect()
    }
}
