// Finds threads by what a reader may have seen of them: any name that they had, their ids, or `name[tid/pid]`.

const Match = { Thread: 0, Name: 1, FormerName: 2, Process: 3, Start: 4, Part: 5, None: 6 };

/**
 * @param {string} query In lower case.
 * @param {import("./data.js").Thread} thread
 * @param {string} name One that it had.
 */
function matchOf(query, { tid, pid, name: lastName }, name) {
  const [own, id] = [name.toLowerCase(), `${tid}`];
  const label = `${own}[${id}]`;
  const fullLabel = query.includes("/") ? `${own}[${id}/${pid || tid}]` : label;
  if (query === id || query === label || query === fullLabel || query === `[${id}]`) return Match.Thread;
  if (query === own.trim()) return name === lastName ? Match.Name : Match.FormerName;
  if (pid !== 0 && query === `${pid}`) return Match.Process;
  if (id.startsWith(query) || fullLabel.startsWith(query)) return Match.Start;
  return label.includes(query) || fullLabel.includes(query) ? Match.Part : Match.None;
}

/**
 * The closest matches come first, and equally close ones stay in the order of `ranking`.
 * @param {import("./data.js").Trace} trace
 * @param {number[]} ranking
 * @param {string} text
 */
export function findThreads({ threads, labels }, ranking, text) {
  const query = text.trim().toLowerCase();
  const matches = Uint8Array.from(threads, (thread) => matchOf(query, thread, thread.name));
  labels.name.forEach((name, label) => {
    const i = labels.thread[label];
    if (name !== threads[i].name) matches[i] = Math.min(matches[i], matchOf(query, threads[i], name));
  });
  return ranking.filter((i) => matches[i] !== Match.None).sort((a, b) => matches[a] - matches[b]);
}
