//! Julia's version numbers, and the ranges that `[compat]` allows.

use semver::{Prerelease, Version};

/// Reads the text of a `v"..."`. A bare `-` is below every prerelease.
pub fn parse(text: &str) -> Option<Version> {
    let text = text.trim().split('+').next()?;
    let (numbers, prerelease) = text
        .split_once('-')
        .map_or((text, None), |(a, b)| (a, Some(b)));
    let mut version = from_numbers(&numbers_of(numbers)?);
    if let Some(prerelease) = prerelease {
        version.pre = Prerelease::new(if prerelease.is_empty() {
            "0"
        } else {
            prerelease
        })
        .ok()?;
    }
    Some(version)
}

pub fn show(version: &Version) -> String {
    let Version {
        major,
        minor,
        patch,
        pre,
        ..
    } = version;
    let patch = if *patch == 0 {
        String::new()
    } else {
        format!(".{patch}")
    };
    match pre.as_str() {
        "" if *minor == 0 && patch.is_empty() => major.to_string(),
        "" => format!("{major}.{minor}{patch}"),
        "0" => format!("{major}.{minor}{patch}-"),
        _ => version.to_string(),
    }
}

/// The ranges that Pkg's `semver_spec` allows, each from its first version to the first beyond it.
///
/// Pkg compares numbers only, so `1.13.0-rc1` is in a range exactly if `1.13.0` is. The one
/// exception made here is for the prereleases of the lowest version, which nobody means to support.
pub fn compat(text: &str) -> Option<Vec<(Version, Option<Version>)>> {
    let ranges: Vec<_> = (text.split(',').map(|it| range(it.trim()))).collect::<Option<_>>()?;
    let lowest = ranges.iter().map(|(low, _)| low).min()?.clone();
    let widen = |(low, high): (Version, Option<Version>)| {
        let low = if low == lowest {
            low
        } else {
            with_prereleases(low)
        };
        (low, high.map(with_prereleases))
    };
    Some(ranges.into_iter().map(widen).collect())
}

/// The first version with these two numbers.
pub fn earliest(major: u64, minor: u64) -> Version {
    with_prereleases(Version::new(major, minor, 0))
}

fn with_prereleases(version: Version) -> Version {
    Version {
        pre: Prerelease::new("0").expect("it is a number"),
        ..version
    }
}

fn range(text: &str) -> Option<(Version, Option<Version>)> {
    if let Some((low, high)) = text.split_once('-') {
        let high = after(&numbers_of(high)?);
        return Some((from_numbers(&numbers_of(low)?), Some(high)));
    }
    let (operator, numbers) = text.split_at(text.find(|c: char| c.is_ascii_digit() || c == 'v')?);
    let numbers = numbers_of(numbers)?;
    let low = from_numbers(&numbers);
    let significant = numbers
        .iter()
        .position(|&it| it != 0)
        .map_or(numbers.len(), |at| at + 1);
    let high = match operator.trim() {
        "" | "^" => after(&numbers[..significant]),
        "~" => after(&numbers[..numbers.len().min(2)]),
        "=" => after(&[low.major, low.minor, low.patch]),
        ">=" | "≥" => return Some((low, None)),
        "<" => return Some((Version::new(0, 0, 0), Some(low))),
        _ => return None,
    };
    Some((low, Some(high)))
}

fn numbers_of(text: &str) -> Option<Vec<u64>> {
    let text = text.trim().trim_start_matches('v');
    let numbers: Option<Vec<u64>> = text.split('.').map(|it| it.parse().ok()).collect();
    numbers.filter(|it| it.len() <= 3)
}

fn from_numbers(numbers: &[u64]) -> Version {
    let number = |at: usize| numbers.get(at).copied().unwrap_or(0);
    Version::new(number(0), number(1), number(2))
}

/// The first version that does not start with `prefix`.
fn after(prefix: &[u64]) -> Version {
    let mut numbers = prefix.to_vec();
    if let Some(last) = numbers.last_mut() {
        *last = last.saturating_add(1);
    }
    from_numbers(&numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_as_in_julia() {
        let rising = [
            "1.11-",
            "1.11.0-DEV.9",
            "1.11.0-DEV.469",
            "1.11-rc1",
            "1.11",
            "1.11.1",
            "2",
        ];
        assert!(
            rising
                .map(|it| parse(it).unwrap())
                .is_sorted_by(|a, b| a < b)
        );
    }

    #[test]
    fn compat_ranges_are_pkgs() {
        for (text, low, high) in [
            ("1.10", "1.10", "2-"),
            ("0.2.3", "0.2.3", "0.3-"),
            ("~1.10.2", "1.10.2", "1.11-"),
            ("~0.0.3", "0.0.3", "0.1-"),
            ("~v1", "1", "2-"),
            ("=1.10.4", "1.10.4", "1.10.5-"),
            ("1.6 - 1.11", "1.6", "1.12-"),
            (" v1.6\t-  v1.11.2 ", "1.6", "1.11.3-"),
            ("< v1.12", "0", "1.12-"),
            ("≥ 1.9", "1.9", "none"),
        ] {
            assert_eq!(
                compat(text),
                Some(vec![(parse(low).unwrap(), parse(high))]),
                "{text}"
            );
        }
    }

    #[test]
    fn adjoining_ranges_leave_no_gap_for_prereleases() {
        let ranges = compat("~1.11, ~1.10").unwrap();
        assert_eq!(Some(&ranges[0].0), ranges[1].1.as_ref());
        assert_eq!(Some(&ranges[1].0), parse("1.10").as_ref());
    }
}
