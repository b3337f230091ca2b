//! The calendar, without a dependency that every rule would have to carry.

/// A date and time on the user's clock.
///
/// ```
/// let ctx = wasm_hook_sdk::Ctx::default().with("now_ms", 1_835_479_800_000_i64).with("utc_offset", 3600);
/// let now = ctx.local_time();
/// assert_eq!((now.date().as_str(), now.hour, now.minute, now.weekday), ("2028-03-01", 0, 30, 3));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalTime {
    /// In full, such as 2026.
    pub year: i64,
    /// From 1.
    pub month: u8,
    /// From 1.
    pub day: u8,
    /// From 0 to 23.
    pub hour: u8,
    /// From 0 to 59.
    pub minute: u8,
    /// From 1 for Monday to 7 for Sunday.
    pub weekday: u8,
}

impl LocalTime {
    pub(crate) fn at(seconds: i64) -> Self {
        let (mut days, of_day) = (
            seconds.div_euclid(86_400).max(0),
            seconds.rem_euclid(86_400),
        );
        let (weekday, mut year, mut month) = ((days + 3) % 7 + 1, 1970, 1);
        loop {
            let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let length = [
                31,
                28 + i64::from(is_leap),
                31,
                30,
                31,
                30,
                31,
                31,
                30,
                31,
                30,
                31,
            ][month - 1];
            if days < length {
                break;
            }
            (days, year, month) = (days - length, year + i64::from(month == 12), month % 12 + 1);
        }
        Self {
            year,
            month: month as u8,
            day: days as u8 + 1,
            hour: (of_day / 3600) as u8,
            minute: (of_day / 60 % 60) as u8,
            weekday: weekday as u8,
        }
    }

    /// As `2027-01-31`.
    pub fn date(&self) -> String {
        format!("{}-{:02}-{:02}", self.year, self.month, self.day)
    }
}
