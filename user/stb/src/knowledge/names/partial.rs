// SPDX-License-Identifier: MIT OR Apache-2.0

//! Codes of which a port-80 log kept only the low bits.

use super::{rule::upper_half, Confidence, Generation, Indexed, Meaning, Names, Rule};

impl Names {
    /// What `code` means on `soc` when only its low `bits` were recorded.
    ///
    /// If a table lists the short code itself, that name is used. Otherwise a 16-bit value is named if
    /// exactly one known code ends in it, as [`Confidence::Inferred`] and with no severity, since
    /// an unknown code may end in it too. A value below 0x100 is never guessed: every writer uses
    /// those, and a byte-wide write looks the same.
    pub fn lookup_low(&self, code: u32, bits: u32, soc: Option<Generation>) -> Meaning<'_> {
        let Some(lost) = u32::MAX.checked_shl(bits) else {
            return self.lookup(code, soc);
        };
        let code = code & !lost;
        let listed = self.lookup(code, soc);
        if listed.name.is_some() {
            let is_cut = listed.fields.iter().any(|field| field.mask() & lost != 0);
            return Meaning {
                fields: if is_cut { &[] } else { listed.fields },
                ..listed
            };
        }
        let mut guesses = self
            .ending_in(code)
            .filter(|_| bits >= 16)
            .filter(|&whole| self.recognized(whole).any(|rule| rule.holds_for(soc)))
            .map(|whole| self.lookup(whole, soc));
        match (guesses.next(), guesses.next()) {
            (Some(only), None) => Meaning {
                code,
                is_guess: true,
                severity: None,
                confidence: Some(Confidence::Inferred),
                ..only
            },
            _ => Meaning::new(code, None, None, None),
        }
    }

    /// Each whole code that [`Self::lookup_low`] would consider for `low`, on any SoC, with its rule.
    pub fn completions(&self, low: u32) -> Vec<(u32, &Rule)> {
        let with_rules = |code| self.recognized(code).map(move |rule| (code, rule));
        self.ending_in(low).flat_map(with_rules).collect()
    }

    /// `low` under the upper half of each known code.
    fn ending_in(&self, low: u32) -> impl Iterator<Item = u32> + '_ {
        let halves = (0x100..=0xFFFF)
            .contains(&low)
            .then_some(&self.indexed().upper_halves);
        halves.into_iter().flatten().map(move |upper| upper | low)
    }

    /// The rules for `code` that are narrow enough to base a guess on.
    fn recognized(&self, code: u32) -> impl Iterator<Item = &Rule> {
        let Indexed { rules, index, .. } = self.indexed();
        let rules = index.matches(code).map(|id| &rules[id]);
        rules.filter(|rule| upper_half(rule).is_some())
    }
}
