//! What a reviewer program reports about its own run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::text;

/// Summed over every start of a reviewer that went into one verdict. A figure that no program
/// reported is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    /// Cached tokens included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    /// The program's own estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub fn is_empty(&self) -> bool {
        *self == Usage::default()
    }

    pub fn add(&mut self, more: &Usage) {
        for model in &more.models {
            if !self.models.contains(model) {
                self.models.push(model.clone());
            }
        }
        let tokens = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
        self.input_tokens = tokens(self.input_tokens, more.input_tokens);
        self.output_tokens = tokens(self.output_tokens, more.output_tokens);
        // Rounded, so that the figure reads back from a record exactly as it was written.
        let cost = self.cost_usd.into_iter().chain(more.cost_usd).reduce(|a, b| a + b);
        self.cost_usd = cost.map(|cost| (cost * 1e6).round() / 1e6).filter(|cost| cost.is_finite());
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let figures = [
            self.input_tokens.map(|tokens| format!("{tokens} tokens in")),
            self.output_tokens.map(|tokens| format!("{tokens} tokens out")),
            self.cost_usd.map(|cost| format!("${cost:.4}")),
        ];
        f.write_str(&text::joined(self.models.iter().chain(figures.iter().flatten())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_nobody_reported_stays_unknown() {
        let one = Usage {
            models: vec!["m".to_owned()],
            input_tokens: Some(10),
            output_tokens: None,
            cost_usd: Some(0.1),
        };
        let mut sum = Usage::default();
        (0..3).for_each(|_| sum.add(&one));
        assert_eq!(sum.cost_usd, Some(0.3));
        assert_eq!(sum.to_string(), "m, 30 tokens in, $0.3000");
    }
}
