//! How far apart two numbers are as written, where `f64` would round that away.

/// `|a - b|`, for numbers in Rust's notation. It is 0 only if they are equal.
pub(super) fn exact(a: &str, b: &str) -> Option<f64> {
    let (a, b) = (Decimal::parse(a)?, Decimal::parse(b)?);
    if a == b {
        return Some(0.0);
    }
    // Both as whole numbers of the same unit, with equally many digits.
    let unit = a.exponent.min(b.exponent);
    let width = a.magnitude().max(b.magnitude()) - unit + 1;
    let width = usize::try_from(width).ok().filter(|&width| width <= MOST_DIGITS)?;
    let mut both = [a.aligned(unit, width), b.aligned(unit, width)];
    both.sort();
    let [smaller, mut digits] = both;
    let sign = if a.is_negative == b.is_negative { -1 } else { 1 };
    let mut carry = 0;
    for (digit, other) in digits.iter_mut().zip(smaller).rev() {
        let sum = *digit + sign * other + carry;
        (*digit, carry) = (sum.rem_euclid(10), sum.div_euclid(10));
    }
    let digits: String = digits.iter().map(i8::to_string).collect();
    Some(format!("{digits}e{unit}").parse::<f64>().ok()?.max(f64::from_bits(1)))
}

const MOST_DIGITS: usize = 100_000;

/// `digits` times ten to the `exponent`, without zeros at either end.
#[derive(Default, PartialEq)]
struct Decimal {
    is_negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.trim_start_matches(['+', '-']);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = [whole, fraction].concat();
        let zeros = all.len() - all.trim_end_matches('0').len();
        let exponent =
            i64::from(exponent.parse::<i32>().ok()?) + zeros as i64 - fraction.len() as i64;
        Some(match all.trim_matches('0') {
            "" => Self::default(),
            digits => Self { is_negative: text.starts_with('-'), digits: digits.into(), exponent },
        })
    }

    fn magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }

    fn aligned(&self, unit: i64, width: usize) -> Vec<i8> {
        let mut digits = vec![0; width];
        let end = width - (self.exponent - unit) as usize;
        let places = digits[end - self.digits.len()..end].iter_mut();
        places.zip(self.digits.bytes()).for_each(|(place, digit)| *place = (digit - b'0') as i8);
        digits
    }
}
