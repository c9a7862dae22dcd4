// Cells, prompts and replies reach the page only as text nodes.
const { runs, questions, texts } = JSON.parse(document.getElementById("data").textContent);
const [search, show, count, list] = ["search", "show", "count", "questions"].map((id) => document.getElementById(id));
const filters = {
  all: () => true,
  missed: (attempts) => attempts.some((each) => !each.correct),
  differ: (attempts) => attempts.some((each) => each.correct !== attempts[0].correct),
  confident: (attempts) => attempts.some((each) => !each.correct && each.status === "answered"),
};

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const block = (label, value) => (value == null ? [] : [make("h4", "", label), make("pre", "", asText(value))]);
const mark = (attempt) => (attempt.correct ? make("span", "right", "✓") : make("span", "wrong", "✗"));

function result({ columns, rows, row_count }) {
  if (!columns?.length) return [];
  const line = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", asText(cell ?? ""))));
  const table = make("table", "", line("th", columns), ...rows.map((row) => line("td", row)));
  const label = row_count > rows.length ? `Result: the first ${rows.length} of ${row_count} rows` : "Result";
  return [make("h4", "", label), make("div", "wide", table)];
}

function step({ stage, summary, messages, detail: { replies = [], ...rest } }) {
  return make(
    "details", "step",
    make("summary", "", make("b", "", stage), " ", summary.slice(0, 160)),
    ...messages.flatMap(([role, number]) => block(role, texts[number])),
    ...replies.flatMap((reply) => block(reply.finish === "stop" ? "reply" : `reply (${reply.finish})`, reply.text)),
    ...Object.entries(rest).flatMap(([name, value]) => block(name, value)),
  );
}

function attempt(each, number) {
  const facts = each.status === "given" ? [each.cause] : [each.status, each.cause, `${each.tokens} tokens`];
  return make(
    "div", "",
    make("h3", "", mark(each), runs[number]),
    make("div", "dim", facts.filter(Boolean).join(", ")),
    ...block("Scored as", each.prediction),
    ...block("SQL", each.answer.sql),
    ...result(each.answer),
    ...block("Notes", each.answer.notes?.join("\n") || null),
    ...(each.steps.length ? [make("h4", "", "Steps and prompts")] : []),
    ...each.steps.map(step),
  );
}

function row(question) {
  const { id, text, gold, fields, attempts } = question;
  const about = [id, fields.level].filter(Boolean).join(", ");
  const element = make("details", "question", make("summary", "", ...attempts.map(mark), text, " ", make("span", "dim", about)));
  const expected = gold?.targets ?? gold?.rows ?? gold ?? "That the tables cannot answer it.";
  const open = () => element.append(...block("Expected", expected), make("div", "attempts", ...attempts.map(attempt)));
  element.addEventListener("toggle", open, { once: true });
  const words = [id, text, ...Object.values(fields), ...attempts.map((each) => each.cause)].join(" ").toLowerCase();
  list.append(element);
  return { element, words, attempts };
}

const rows = questions.map(row);

function filter() {
  const wanted = search.value.trim().toLowerCase();
  for (const { element, words, attempts } of rows) element.hidden = !(words.includes(wanted) && filters[show.value](attempts));
  count.textContent = `${rows.filter(({ element }) => !element.hidden).length} shown`;
}

search.addEventListener("input", filter);
show.addEventListener("change", filter);
filter();
