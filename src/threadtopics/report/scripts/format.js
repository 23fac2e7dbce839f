// Numbers and texts in a line. The page reads the same in every locale.

export function whole(number) {
  return number.toLocaleString("en-US");
}

export function count(number, noun, plural = `${noun}s`) {
  return `${whole(number)} ${number === 1 ? noun : plural}`;
}

export function percent(share, digits = 1) {
  return `${(100 * share).toFixed(digits)}%`;
}

export function points(difference) {
  const text = (Math.abs(100 * difference) + 1e-9).toFixed(1);
  return Number(text) === 0 ? text : `${difference < 0 ? "−" : "+"}${text}`;
}

// An estimate is [value, low, high]. The ends are null where there is no interval.
export function interval([, low, high]) {
  return low === null ? "no interval" : `${(100 * low).toFixed(1)}–${percent(high)}`;
}

export function differenceInterval([, low, high]) {
  return low === null ? "no interval" : `${points(low)} to ${points(high)}`;
}

// Whether a difference's interval excludes zero.
export function isClear([, low, high]) {
  return low > 0 || high < 0;
}

export function estimate(value) {
  return value ? `${percent(value[0])} (${interval(value)})` : "no data";
}

// A mark keeps a title apart from its body.
export function oneLine(text) {
  return text.split("\n").map((line) => line.trim()).filter(Boolean).join(" ¶ ");
}
