// Figures as text. One that lost digits starts with a sign that says so. Times
// and axes have none, since nobody takes them as exact.

const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
/** It rounds as the command does. */
const oneDecimal = new Intl.NumberFormat("en-US",
  { minimumFractionDigits: 1, maximumFractionDigits: 1, useGrouping: false, roundingMode: "halfEven" });
const roundingSign = (value) => (Number(value.toPrecision(3)) === value ? "" : "\u2248");

function inUnits(value, units) {
  let power = 0;
  for (; value >= 999.5 && power + 1 < units.length; power++) value /= 1000;
  return `${threeDigits.format(value)} ${units[power]}`.trim();
}

const count = (value) => wholeNumbers.format(value);
const countOf = (value, one, many) => `${count(value)} ${value === 1 ? one : many}`;
const real = (value) => roundingSign(value) + threeDigits.format(value);
const onAxis = (value) => inUnits(value, ["", "k", "M", "G", "T", "P"]);
const scaled = (value) => roundingSign(value) + onAxis(value);
const bytes = (value) => roundingSign(value) + inUnits(value, ["B", "kB", "MB", "GB", "TB", "PB"]);
const duration = (microseconds) => inUnits(microseconds, ["\u00b5s", "ms", "s"]);

function percent(value) {
  if (value > 0 && value < 0.05) return "<0.1%";
  return value >= 99.95 && value < 100 ? ">99.9%" : `${oneDecimal.format(value)}%`;
}
