//! Confidence intervals, and the power by which a time grows.

use plumb_reports::Interval;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance that an interval misses the true value.
const RISK: f64 = 0.05;

/// The mean, by Student's t. The risk is shared among `claims` intervals, so that all of them hold together.
pub(crate) fn mean(samples: &[f64], claims: usize) -> Interval {
    let count = samples.len() as f64;
    let value = samples.iter().sum::<f64>() / count;
    let variance = samples.iter().map(|sample| (sample - value).powi(2)).sum::<f64>() / (count - 1.0);
    let quantile = |law: StudentsT| law.inverse_cdf(1.0 - RISK / 2.0 / claims as f64);
    let margin = StudentsT::new(0.0, 1.0, count - 1.0).map_or(0.0, |law| quantile(law) * (variance / count).sqrt());
    Interval { value, low: value - margin, high: value + margin }
}

/// The same for numbers that are positive and err by a factor, as times and their ratios do.
pub(crate) fn geometric_mean(samples: &[f64], claims: usize) -> Interval {
    mean(&samples.iter().map(|sample| sample.max(f64::MIN_POSITIVE).ln()).collect::<Vec<_>>(), claims).map(f64::exp)
}

/// The ratio of two independent estimates. Their margins add in quadrature, on a logarithmic scale.
pub(crate) fn ratio(own: Interval, other: Interval) -> Interval {
    let log_margin = |estimate: Interval| (estimate.high / estimate.value).ln();
    let value = own.value / other.value;
    let margin = log_margin(own).hypot(log_margin(other));
    Interval { value, low: value / margin.exp(), high: value * margin.exp() }
}

/// The `k` that best fits `y = c × x^k`, if there are several points and none is zero.
pub(crate) fn exponent(points: &[[f64; 2]]) -> Option<f64> {
    let logs: Vec<[f64; 2]> = points.iter().map(|point| point.map(f64::ln)).collect();
    let middle = [0, 1].map(|axis| logs.iter().map(|point| point[axis]).sum::<f64>() / logs.len() as f64);
    let moment =
        |axis: usize| logs.iter().map(|point| (point[0] - middle[0]) * (point[axis] - middle[axis])).sum::<f64>();
    Some(moment(1) / moment(0)).filter(|exponent| exponent.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_that_of_the_tables_and_widens_with_the_claims() {
        // The standard error is 1/√2, and t is 2.776 at 97.5% and 4.604 at 99.5% for four degrees of freedom.
        let samples = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_eq!(mean(&samples, 1).to_string(), "3.00 (1.04 to 4.96)");
        assert_eq!(mean(&samples, 5).to_string(), "3.00 (-0.26 to 6.26)");
        assert_eq!(geometric_mean(&[7.0], 1).to_string(), "7.00");
    }

    #[test]
    fn the_exponent_is_that_of_a_power() {
        let fit = |power: f64| exponent(&[10_f64, 30.0, 100.0].map(|x| [x, 7.0 * x.powf(power)])).unwrap();
        assert!((fit(1.0) - 1.0).abs() < 1e-9 && (fit(2.0) - 2.0).abs() < 1e-9);
        assert_eq!(exponent(&[[10.0, 1.0]]), None);
        assert_eq!(exponent(&[[10.0, 0.0], [20.0, 1.0]]), None);
    }
}
