#include "advisor/html/page.hpp"

namespace firn::advisor::html {
namespace {

constexpr Constant head = R"html(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { --ink: #16232e; --soft: #566674; --line: #dde4ea; --wash: #f3f6f9; --accent: #1769aa;
        --good: #14734a; --warning: #8f5a00; --bad: #b3261e; }
* { box-sizing: border-box; }
body { margin: 0; background: var(--wash); color: var(--ink);
       font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
header { background: #10293f; color: #fff; padding: 32px 0 28px; }
header > *, main { max-width: 1100px; margin: 0 auto; padding: 0 24px; }
header p { color: #b9cddd; }
main { padding-bottom: 48px; }
h1 { font-size: 28px; font-weight: 600; }
h2 { font-size: 19px; margin: 0 0 12px; }
h3 { font-size: 15px; margin: 24px 0 4px; }
a { color: var(--accent); }
section, .tile { background: #fff; border: 1px solid var(--line); border-radius: 8px; }
section { margin-top: 20px; padding: 20px 24px; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(200px, 1fr)); gap: 16px;
         margin-top: 24px; }
.tile { padding: 16px 20px; }
.tile strong { display: block; font-size: 30px; font-weight: 600; line-height: 1.3; }
.tile span, .note, dt, th { color: var(--soft); font-size: 13px; }
.good { color: var(--good); } .warning { color: var(--warning); } .bad { color: var(--bad); }
.badge { border: 1px solid; border-radius: 10px; padding: 0 8px; font-size: 12px; white-space: nowrap; }
.badge.neutral { color: var(--soft); }
.scroll { overflow-x: auto;
          background: linear-gradient(#fff, #fff) right / 14px 100% no-repeat local,
                      linear-gradient(to left, #0003, #0000) right / 14px 100% no-repeat scroll; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 7px 10px; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); }
th { font-weight: 600; white-space: nowrap; }
td { min-width: 48px; }
td > code { display: inline-block; width: max-content; max-width: 340px; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
code, pre { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: 0; padding: 10px 12px; background: var(--wash); border-radius: 6px; white-space: pre-wrap; }
ins { background: #d9f2e3; text-decoration: none; } del { background: #fbe0dd; text-decoration: none; }
section > details { border-top: 1px solid var(--line); padding: 10px 0; }
summary { cursor: pointer; }
dl { display: grid; grid-template-columns: 110px minmax(0, 1fr); gap: 8px 16px; margin: 12px 0 8px; }
dt { padding-top: 2px; } dd { margin: 0; }
ul { margin: 0; padding-left: 18px; }
svg { vertical-align: middle; } svg.chart { width: 100%; height: auto; }
svg text { fill: var(--soft); font-size: 12px; } svg line { stroke: var(--line); }
svg line.mark { stroke: var(--accent); stroke-width: 2; } svg line.reference { stroke: var(--soft); }
.track { fill: #e8edf2; } .series0 { fill: var(--accent); } .series1 { fill: #f0b35a; }
.series2 { fill: #3fa27a; } .series3 { fill: #8d7bc4; }
.legend { margin: 0 16px 0 6px; }
@media screen and (max-width: 960px) {
  td { overflow-wrap: break-word; max-width: 320px; } td > a { display: block; min-width: 150px; }
  header > *, main { padding-inline: 10px; } section { padding: 14px 12px; }
  table { font-size: 13px; } th, th.number { white-space: normal; } th, td { padding: 6px; }
  dl { grid-template-columns: minmax(0, 1fr); gap: 2px; } dd { margin-bottom: 8px; }
  svg.chart { min-width: 760px; }
}
@page { size: landscape; }
@media print {
  body { background: #fff; font-size: 12px; }
  code, pre, th, dt, .note, .badge { font-size: 10.5px; } th { white-space: normal; }
  td > code { max-width: 260px; } .scroll { overflow: visible; background: none; }
  details, tr, .tile { break-inside: avoid; } h2, h3, thead { break-after: avoid; }
  header { print-color-adjust: exact; }
}
</style>
)html";

std::string class_of(Tone tone) {
    constexpr const char* names[] = {"neutral", "good", "warning", "bad"};
    return names[static_cast<int>(tone)];
}

Html cell(Constant name, const Heading& heading, const Html& content) {
    return heading.is_number ? tag(name, {{"class", "number"}}, content) : tag(name, content);
}

}  // namespace

std::string page(std::string_view title, std::string_view subtitle, const Html& body) {
    const Html header = tag("header", tag("h1", title) + tag("p", subtitle));
    const Html content =
        tag("head", Html::verbatim(head) + tag("title", title)) + tag("body", header + tag("main", body));
    return "<!DOCTYPE html>\n" + tag("html", {{"lang", "en"}}, content).markup() + "\n";
}

Html section(std::string_view heading, const Html& content) {
    return tag("section", tag("h2", heading) + content) + "\n";
}

Html note(const Html& content) {
    return tag("p", {{"class", "note"}}, content);
}

Html code_block(std::string_view text) {
    return text.empty() ? Html() : tag("pre", text);
}

Html bullets(const std::vector<std::string>& items) {
    Html list;
    for (const std::string& item : items) {
        list += tag("li", item);
    }
    return list.empty() ? list : tag("ul", list);
}

Html disclosure(const Html& summary, const Html& content, bool open) {
    const Html inside = tag("summary", summary) + content;
    return (open ? tag("details", {{"open", ""}}, inside) : tag("details", inside)) + "\n";
}

Html badge(std::string_view text, Tone tone) {
    return tag("span", {{"class", "badge " + class_of(tone)}}, text);
}

Html tiles(const std::vector<Tile>& figures) {
    Html row;
    for (const Tile& tile : figures) {
        const Html figure = tag("strong", {{"class", class_of(tile.tone)}}, tile.figure);
        row += tag("div", {{"class", "tile"}}, tag("span", tile.label) + figure + tag("span", tile.remark));
    }
    return tag("div", {{"class", "tiles"}}, row);
}

Html facts(const std::vector<Fact>& entries) {
    Html list;
    for (const Fact& entry : entries) {
        if (!entry.value.empty()) {
            list += tag("dt", entry.label) + tag("dd", entry.value);
        }
    }
    return tag("dl", list);
}

Html table(const std::vector<Heading>& headings, const std::vector<Row>& rows) {
    Html top;
    for (const Heading& heading : headings) {
        top += cell("th", heading, heading.text);
    }
    Html body;
    for (const Row& row : rows) {
        Html cells;
        for (std::size_t i = 0; i < row.size(); ++i) {
            cells += cell("td", headings.at(i), row[i]);
        }
        body += tag("tr", cells) + "\n";
    }
    return tag("div", {{"class", "scroll"}}, tag("table", tag("thead", tag("tr", top)) + tag("tbody", body)));
}

}  // namespace firn::advisor::html
