#include "ui/documents/document_file.h"

#include "core/report/anonymiser.h"
#include "core/report/html.h"
#include "ui/charts/drawing.h"
#include "ui/charts/picture.h"
#include "ui/common/qt_text.h"
#include "ui/documents/pdf_pages.h"

namespace badput::ui {

std::string renderDocument(Document document, DocumentFormat format, const Results& results,
                           bool anonymous) {
    std::optional<LabelRenaming> renaming;
    if (anonymous) {
        const Anonymiser anonymiser(*results.report);
        anonymiser.apply(document);
        renaming.emplace(anonymiser);
    }
    const auto slideOf = [&](const Figure& figure) {
        Progress progress;
        Slide slide = Slide::within(figure, results, 900);
        slide.prepare({}, progress);
        return slide;
    };
    if (format == DocumentFormat::Pdf) {
        return writePdfPages(document, slideOf).toStdString();
    }
    const DrawFigure draw = [&](const Figure& figure) {
        return "data:image/svg+xml;base64," +
               renderPicture(slideOf(figure), PictureFormat::Svg, Theme::light())
                   .toBase64()
                   .toStdString();
    };
    return format == DocumentFormat::Html ? toHtml(document, draw) : toMarkdown(document, draw);
}

} // namespace badput::ui
