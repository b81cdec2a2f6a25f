const shown = (figure) =>
  (figure >= 1000 ? Math.round(figure) : Number(figure.toPrecision(3))).toLocaleString("en", {
    maximumFractionDigits: 6,
  });

/** Above 1, drover is ahead. Only rates are better high. */
function leadOf({ metric, drover, theirs }) {
  const lead = metric.endsWith("_per_s") ? drover / theirs : theirs / drover;
  return Number.isFinite(lead) ? lead.toFixed(lead >= 10 ? 0 : 2) : "";
}

export function tableOf(results) {
  const rows = [
    ["Metric", "drover", "Other", "", "drover's lead"],
    ...results.map((one) => [
      one.metric,
      shown(one.drover),
      ...(one.rival ? [shown(one.theirs), one.rival, leadOf(one)] : ["", "", ""]),
    ]),
  ];
  const widths = rows[0].map((_, i) => Math.max(...rows.map((row) => row[i].length)));
  const padded = (cell, i) => (i === 0 || i === 3 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]));
  return rows.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}
