// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a machine offers.

use crate::{
    error::Why,
    libraries,
    sources::{firmware, ftrace, gpu, kmsg, trace},
    Domains, Settings,
};

/// One thing that can be asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    /// `source`, `metric` or `domain`.
    pub kind: &'static str,
    /// Its name in settings.
    pub name: String,
    /// Where it would come from, or why it is missing.
    pub state: Result<String, String>,
}

/// Looks for every source, metric and domain. It changes nothing, and wakes no GPU.
pub fn offers(settings: &Settings, domains: &Domains) -> Vec<Offer> {
    let root = &settings.root;
    let offer = |kind, name: &str, state: Result<String, Why>| Offer {
        kind,
        name: name.to_owned(),
        state: state.map_err(|why| why.0),
    };
    let firmware = firmware::Figures::file(root).map_or("", |_| ", and smu_fw_info");
    let stb = trace::offer(root).map(|it| it + firmware);
    let mut offers = vec![
        offer("source", trace::NAME, stb),
        offer("source", ftrace::NAME, ftrace::offer(root)),
        offer("source", kmsg::NAME, kmsg::offer(root)),
    ];
    let metrics = gpu::offers(root).into_iter();
    offers.extend(metrics.map(|(metric, state)| offer("metric", metric.name(), state)));
    for (name, domain) in domains.iter() {
        let describe = |library: libraries::Library| {
            let count = library.functions.len();
            let plural = if count == 1 { "" } else { "s" };
            format!("{count} function{plural} in {}", library.path.display())
        };
        let found = libraries::find(domain, settings);
        let state = found.map(|all| Vec::from_iter(all.into_iter().map(describe)).join(", "));
        offers.push(offer("domain", name, state));
    }
    offers
}
