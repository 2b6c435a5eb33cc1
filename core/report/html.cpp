#include "core/report/html.h"

#include "core/model/text.h"

#include <fmt/format.h>
#include <simdjson.h>

namespace badput {
namespace {

constexpr std::string_view pageStyle = R"(
body { font: 15px/1.5 Inter, Helvetica, Arial, sans-serif; color: #1b2330; max-width: 980px; margin: 40px auto; padding: 0 24px; }
h1 { font-size: 26px; margin-bottom: 4px; }
h2 { font-size: 19px; margin-top: 36px; padding-bottom: 4px; border-bottom: 1px solid #dde2ea; }
h3 { font-size: 15px; margin: 26px 0 4px; }
p, li, td { overflow-wrap: anywhere; }
table { border-collapse: collapse; margin: 14px 0; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 18px 4px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #edf0f4; }
th { color: #5b6778; font-weight: 500; }
.r { text-align: right; white-space: nowrap; }
img { width: 100%; margin: 10px 0; }
figure { margin: 10px 0; }
figcaption { color: #5b6778; font-size: 12px; }
pre { background: #f4f6f9; padding: 8px 10px; margin: 2px 0; font-size: 12px; white-space: pre-wrap; word-break: break-word; }
@media print { h2, h3 { break-after: avoid; } tr, img, figure { break-inside: avoid; } }
)";

struct HtmlWriter {
    const DrawFigure* draw;

    std::string operator()(const Heading& heading) const {
        return fmt::format("<h{0}>{1}</h{0}>\n", heading.level, escapeMarkup(heading.text));
    }
    std::string operator()(const Paragraph& paragraph) const {
        return "<p>" + escapeMarkup(paragraph.text) + "</p>\n";
    }

    std::string operator()(const Bullets& bullets) const {
        std::string out = "<ul>\n";
        for (const std::string& item : bullets.items) {
            out += "<li>" + escapeMarkup(item) + "</li>\n";
        }
        return out + "</ul>\n";
    }

    std::string operator()(const Quotation& quotation) const {
        return fmt::format("<figure><figcaption>{}</figcaption><pre>{}</pre></figure>\n",
                           escapeMarkup(quotation.caption), escapeMarkup(quotation.text));
    }

    std::string operator()(const TextTable& table) const {
        std::string out = "<table>\n";
        for (const auto& row : table.rows) {
            out += "<tr>";
            for (std::size_t i = 0; i < row.size(); ++i) {
                out += fmt::format("<{0}{1}>{2}</{0}>", &row == table.rows.data() ? "th" : "td",
                                   table.alignment[i] == 'r' ? R"( class="r")" : "",
                                   escapeMarkup(row[i]));
            }
            out += "</tr>\n";
        }
        return out + "</table>\n";
    }

    std::string operator()(const Figure& figure) const {
        return *draw ? fmt::format("<img alt=\"{}\" src=\"{}\">\n", escapeMarkup(figure.title),
                                   (*draw)(figure))
                     : "";
    }
};

} // namespace

std::string escapeMarkup(std::string_view text) {
    static const std::map<char, std::string_view> entities{
        {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
    const bool valid = simdjson::validate_utf8(text);
    std::string escaped;
    for (const char c : printable(text)) {
        const auto entity = entities.find(c);
        if (entity != entities.end()) {
            escaped += entity->second;
        } else {
            escaped += valid || static_cast<unsigned char>(c) < 0x80 ? c : '?';
        }
    }
    return escaped;
}

std::string toHtml(const Document& document, const DrawFigure& draw) {
    const Heading* title = document.empty() ? nullptr : std::get_if<Heading>(document.data());
    std::string out =
        fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "img-src data:; style-src 'unsafe-inline'\">\n"
                    "<meta name=\"viewport\" "
                    "content=\"width=device-width\">\n<title>{}</title>\n<style>{}</style>\n",
                    escapeMarkup(title != nullptr ? title->text : "Badput"), pageStyle);
    for (const auto& item : document) {
        out += std::visit(HtmlWriter{&draw}, item);
    }
    return out + "</html>\n";
}

} // namespace badput
