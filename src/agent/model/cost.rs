//! What a request costs. There is no table of prices, because it would be wrong within months.

use anyhow::ensure;
use serde::Deserialize;

use super::Request;
use crate::report::Usage;

/// Low, so that a guess at a number of tokens errs on the high side.
const BYTES_PER_TOKEN: usize = 3;
const CACHE_WRITE_MARKUP: f64 = 1.25;
/// Stands in for an unknown price. It is high, so that budgets trip early rather than late.
const CAUTIOUS: Prices = Prices { input: 10.0, output: 50.0, cache_read: None, cache_write: None };

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prices {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
}

/// What one request used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tokens {
    /// Cached ones included.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Reasoning included.
    pub output: u64,
    /// The provider's own figure.
    pub cost_usd: Option<f64>,
    pub guessed: bool,
}

impl Tokens {
    /// For a request that may have been billed, though the provider did not say.
    pub fn guess(request: Request<'_>, output_bytes: usize) -> Self {
        let tools =
            request.tools.iter().map(|tool| tool.description.len() + tool.parameters.as_value().to_string().len());
        let input_bytes: usize = request.texts().map(str::len).chain(tools).sum();
        let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
        Self { input: tokens(input_bytes), output: tokens(output_bytes), guessed: true, ..Self::default() }
    }

    pub fn charge(self, prices: Option<Prices>, usage: &mut Usage) {
        usage.input_tokens = usage.input_tokens.saturating_add(self.input);
        usage.output_tokens = usage.output_tokens.saturating_add(self.output);
        match self.cost_usd.filter(|cost| *cost >= 0.0) {
            Some(cost) => usage.cost_usd += cost,
            None => {
                let cost = self.priced(prices);
                usage.cost_usd += cost;
                usage.cost_is_estimate |= cost > 0.0 && (prices.is_none() || self.guessed);
            }
        }
    }

    pub fn priced(self, prices: Option<Prices>) -> f64 {
        let prices = prices.unwrap_or(CAUTIOUS);
        let uncached = self.input.saturating_sub(self.cache_read).saturating_sub(self.cache_write);
        let millionths = uncached as f64 * prices.input
            + self.cache_read as f64 * prices.cache_read.unwrap_or(prices.input)
            + self.cache_write as f64 * prices.cache_write.unwrap_or(prices.input * CACHE_WRITE_MARKUP)
            + self.output as f64 * prices.output;
        millionths / 1e6
    }
}

impl Prices {
    pub fn checked(self) -> anyhow::Result<Self> {
        let mut all = [self.input, self.output].into_iter().chain(self.cache_read).chain(self.cache_write);
        ensure!(all.all(|price| price.is_finite() && price >= 0.0), "model.prices must be numbers of 0 or more");
        Ok(self)
    }
}
