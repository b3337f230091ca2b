//! Lengths of time and sizes, as people write them.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

/// Splits `1.5s` into its amount and the worth of its unit.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<u64> {
    let text = text.trim();
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, worth) = units
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    // Whole numbers come on every call, and need none of the tables for reading fractions.
    let total = amount
        .trim()
        .parse::<u32>()
        .map(f64::from)
        .or_else(|_| amount.trim().parse())
        .ok()?
        * worth;
    (total >= 1.0).then_some(total as u64)
}

/// A length of time, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Time(pub u64);

impl Time {
    pub const fn seconds(count: u64) -> Self {
        Self(count * 1000)
    }

    pub const fn duration(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        quantity(text, &[("ms", 1.0), ("s", 1e3), ("", 1e3), ("m", 6e4)])
            .filter(|millis| *millis <= 3_600_000)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a time between `1ms` and `60m`, such as `5s`"))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_multiple_of(1000) {
            write!(f, "{}s", self.0 / 1000)
        } else {
            write!(f, "{}ms", self.0)
        }
    }
}

/// A size, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Size(pub u64);

impl Size {
    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    /// For a person to read, such as `1.5 GiB`.
    pub fn rounded(self) -> String {
        let (unit, shift) = match self.0 {
            0..1024 => return format!("{} B", self.0),
            1024..0x10_0000 => ("KiB", 10),
            0x10_0000..0x4000_0000 => ("MiB", 20),
            _ => ("GiB", 30),
        };
        format!("{:.1} {unit}", self.0 as f64 / f64::from(1 << shift))
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let binary = [
            ("B", 1.0),
            ("KiB", 1024.0),
            ("MiB", 1_048_576.0),
            ("GiB", 1_073_741_824.0),
            ("TiB", 1_099_511_627_776.0),
        ];
        quantity(text, &binary)
            .or_else(|| quantity(text, &[("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)]))
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a size, such as `64MiB`"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_multiple_of(1 << 20) {
            write!(f, "{}MiB", self.0 >> 20)
        } else {
            write!(f, "{}B", self.0)
        }
    }
}

/// A length of time that is counted in hours or days.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Age(pub Duration);

impl FromStr for Age {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let units = [
            ("s", 1.0),
            ("m", 60.0),
            ("h", 3600.0),
            ("hour", 3600.0),
            ("hours", 3600.0),
            ("d", 86_400.0),
            ("day", 86_400.0),
            ("days", 86_400.0),
        ];
        quantity(text, &units)
            .map(|seconds| Self(Duration::from_secs(seconds)))
            .ok_or_else(|| format!("`{text}` is not a length of time, such as `14d` or `36h`"))
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.as_secs() {
            seconds if seconds.is_multiple_of(86_400) => write!(f, "{}d", seconds / 86_400),
            seconds if seconds.is_multiple_of(3600) => write!(f, "{}h", seconds / 3600),
            seconds => write!(f, "{seconds}s"),
        }
    }
}

/// Lets serde keep a type as the text that it is parsed from and displayed as.
macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }
    )*};
}
pub(crate) use stored_as_text;

stored_as_text!(Time, Size, Age);
