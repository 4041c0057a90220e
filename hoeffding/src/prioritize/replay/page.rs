//! A replay as one HTML file.

use regkit_page::{Html, LineChart, Page, Series, Table};

use super::{Replay, Strategy};

impl Replay {
    /// A page with a plot of failures found against time, and the table of measures.
    pub fn to_html(&self) -> String {
        let first_failure = "Seconds to first failure";
        let mut table = Table::new(["Order", "APFD", "APFDc", "NAPFD", first_failure]);
        for Strategy { name, quality } in self.strategies().into_iter().chain(&self.outside) {
            let shares =
                [quality.apfd, quality.apfdc, quality.napfd].map(|share| format!("{share:.3}"));
            let seconds = format!("{:.1}", quality.seconds_to_first_failure);
            table.row([name].into_iter().chain(&shares).chain([&seconds]).map(Html::text));
        }
        let plotted = [
            &self.by_time,
            &self.by_position,
            &self.heuristic_by_time,
            &self.random,
            &self.hindsight,
        ];
        let chart = LineChart {
            title: "Failures found as a run goes on",
            x_label: "Time, % of the whole run",
            y_label: "Failures found, %",
            series: plotted.into_iter().chain(&self.outside).map(series).collect(),
        };
        let method = format!(
            "Each of {} runs was ordered from the runs before it; the figures are means over the {} \
             that had a failure. APFD is the share of the tests still to run when a failure is found, \
             and APFDc the share of the time. NAPFD is APFD within {:.0}% of the time. The failure \
             rates shown are the best of ten, chosen with hindsight.",
            self.runs,
            self.failing_runs,
            100.0 * self.budget,
        );
        let body = [chart.svg(), table.html(), Html::paragraph(method)].into_iter().collect();
        Page { title: "Replay of past runs", body, ..Page::default() }.to_string()
    }
}

fn series(Strategy { name, quality }: &Strategy) -> Series {
    let step = 100.0 / quality.found_by_time.len().max(1) as f64;
    let found = (0..).zip([&0.0].into_iter().chain(&quality.found_by_time));
    let points = found.map(|(index, share)| (step * f64::from(index), 100.0 * share)).collect();
    Series { name: name.clone(), points }
}
