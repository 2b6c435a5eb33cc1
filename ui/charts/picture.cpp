#include "ui/charts/picture.h"

#include "core/model/text.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace badput::ui {
namespace {

/// At any other resolution the vector writers change the size of text.
constexpr int pointsPerInch = 96;

void drawOn(QPaintDevice& device, const Slide& slide, const Theme& colours) {
    QPainter painter(&device);
    slide.draw(painter, colours);
}

void writeSvg(QBuffer& buffer, const Slide& slide, const Theme& colours) {
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(pointsPerInch);
    svg.setSize(slide.size);
    svg.setViewBox(QRect(QPoint(), slide.size));
    // Some versions of Qt do not escape these two, so they hold nothing from the inputs.
    svg.setTitle("A chart by Badput");
    svg.setDescription("Where a training run's capacity went");
    drawOn(svg, slide, colours);
    // Qt names one family, and a machine without it would fall back on a serif font. Nor can it ask
    // for sharp edges, without which viewers draw seams between cells.
    buffer.buffer().replace("font-family=\"Inter\"",
                            "font-family=\"Inter, Helvetica, Arial, sans-serif\"");
    buffer.buffer().replace("<rect ", "<rect shape-rendering=\"crispEdges\" ");
}

void writePdf(QBuffer& buffer, const Slide& slide, const Theme& colours) {
    QPdfWriter pdf(&buffer);
    pdf.setResolution(pointsPerInch);
    pdf.setPageSize(
        QPageSize(QSizeF(slide.size) / pointsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    pdf.setTitle(slide.title());
    pdf.setCreator("Badput " BADPUT_VERSION);
    drawOn(pdf, slide, colours);
}

} // namespace

PictureFormat pictureFormatOf(const Path& file) {
    const std::string extension = lowercase(file.extension().string());
    if (const auto format = fromName<PictureFormat>(extension.empty() ? "" : extension.substr(1))) {
        return *format;
    }
    throw UsageError(file.string() +
                     " must end in .png, .svg or .pdf. For numbers, use `badput report`");
}

QImage renderImage(const Slide& slide, const Theme& colours) {
    constexpr int pixelsPerPoint = 2;
    QImage image(slide.size * pixelsPerPoint, QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(pixelsPerPoint);
    drawOn(image, slide, colours);
    return image;
}

QByteArray renderPicture(const Slide& slide, PictureFormat format, const Theme& colours) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    switch (format) {
    case PictureFormat::Png: renderImage(slide, colours).save(&buffer, "PNG"); break;
    case PictureFormat::Svg: writeSvg(buffer, slide, colours); break;
    case PictureFormat::Pdf: writePdf(buffer, slide, colours); break;
    }
    return buffer.data();
}

} // namespace badput::ui
