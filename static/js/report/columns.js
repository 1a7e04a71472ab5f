// One column's real cells against its synthetic ones.

import { barChart, qqChart } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { brief, fixed, percent } from "../lib/format.js";

const MOST_BARS = 8;

function bars({ name, states, real, synthetic }) {
  const top = [...real.keys()].sort((a, b) => real[b] - real[a]).slice(0, MOST_BARS);
  const series = (label, ink, shares) => ({
    name: label,
    ink,
    shares: top.map((index) => shares[index] ?? 0),
  });
  return barChart(
    `Real and synthetic shares of ${name}`,
    top.map((index) => states[index]),
    [series("Real", 5, real), series("Synthetic", 0, synthetic)],
  );
}

export function columnFit(fit, node) {
  const blanks =
    fit.real_blank + fit.synthetic_blank > 0 &&
    ` Blank in ${percent(fit.real_blank)} of real rows and ${percent(fit.synthetic_blank)} of synthetic ones.`;
  const chart = () =>
    fit.kind === "categorical"
      ? bars(fit)
      : qqChart(`Real against synthetic quantiles of ${fit.name}`, fit.real, fit.synthetic, (at, span) =>
          brief(node, at, 7, span),
        );
  const more = fit.states.length > MOST_BARS && ` The ${MOST_BARS} commonest of ${fit.states.length} labels.`;
  return [
    fit.real.length > 0 && chart(),
    h("p.hint.foot", `Distance ${fixed(fit.distance, 3)}.`, more, blanks),
  ];
}
