#include "ui/common/theme.h"

#include "ui/common/qt_text.h"

#include <QApplication>
#include <QFile>
#include <QPalette>
#include <QStyleFactory>

namespace badput::ui {
namespace {

constexpr const char* darkProperty = "darkTheme";

template <class... Rgb>
auto colours(Rgb... rgb) {
    return std::array{QColor(static_cast<QRgb>(rgb))...};
}

QString styleSheetFor(const Theme& chosen) {
    QFile file(":/window.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const auto fill = [&](const QString& name, const QColor& colour) {
        sheet.replace('@' + name, colour.name());
    };
    for (const Layer layer : allOf<Layer>()) {
        fill(qs(nameOf(layer)) + "Text", chosen.layerTexts[layer]);
        fill(qs(nameOf(layer)), chosen.layers[layer]);
    }
    fill("page", chosen.page);
    fill("panel", chosen.panel);
    fill("line", chosen.line);
    fill("text", chosen.text);
    fill("muted", chosen.muted);
    fill("accent", chosen.accent);
    fill("highlight", chosen.highlight);
    fill("neutral", chosen.neutral);
    return sheet;
}

QFont fontOf(const QStringList& families, int pixels, QFont::Weight weight) {
    QFont font(families);
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Unhinted widths are the same on screen, scaled, and in vector files.
    font.setHintingPreference(QFont::PreferVerticalHinting);
    return font;
}

} // namespace

const Theme& Theme::light() {
    static const Theme light{
        .page = QColor(0xFFFFFF),
        .panel = QColor(0xF5F6F8),
        .line = QColor(0xE0E3E9),
        .text = QColor(0x1F2633),
        .muted = QColor(0x657085),
        .accent = QColor(0x3F72B8),
        .highlight = QColor(0xDFE8F6),
        .neutral = QColor(0xAAB1BE),
        .series = QColor(0x3B4861),
        .layers = {colours(0xD5493A, 0xE8A020, 0x9857B8, 0x4377BD, 0x1B9E7A, 0xAAB1BE)},
        .layerTexts = {colours(0xCB3E30, 0xC27C00, 0x8A48AB, 0x3A6DB3, 0x12906D, 0x657085)},
        .states = {colours(0xF0A79E, 0xD5493A, 0x872920, 0xF8DCA4, 0xCDB06A, 0xE8A020, 0xF2C94C,
                           0xA96A08, 0xE5D3B3, 0xB9A88A, 0x1B9E7A, 0xD5D9E0)},
        .heat =
            colours(0xF1F3F8, 0xE3E7F2, 0xD0D3EA, 0xB7ADDD, 0x9C7FCA, 0x8150B0, 0x642A93, 0x430A68),
    };
    return light;
}

const Theme& Theme::dark() {
    static const Theme dark{
        .page = QColor(0x14181F),
        .panel = QColor(0x1B2029),
        .line = QColor(0x2D3441),
        .text = QColor(0xE4E8EF),
        .muted = QColor(0x96A0B2),
        .accent = QColor(0x4479C4),
        .highlight = QColor(0x273750),
        .neutral = QColor(0x5A6475),
        .series = QColor(0xC2C9D6),
        .layers = {colours(0xE55D4E, 0xEBA832, 0xB07AD6, 0x5B8FD6, 0x22B088, 0x5A6475)},
        .layerTexts = {colours(0xF27869, 0xF0B64F, 0xC89CEA, 0x7FABE8, 0x37C79D, 0x96A0B2)},
        .states = {colours(0xF2AFA7, 0xE55D4E, 0x9C362B, 0xF8DCA4, 0xCDB06A, 0xEBA832, 0xF2D060,
                           0xAD7010, 0xE5D3B3, 0xA39478, 0x1E9C79, 0x3A4250)},
        .heat =
            colours(0x1D222D, 0x262B3D, 0x353656, 0x4F4480, 0x7257AE, 0x9B72D4, 0xC49CEE, 0xEBD6FF),
    };
    return dark;
}

const Theme& theme() {
    return QCoreApplication::instance()->property(darkProperty).toBool() ? Theme::dark()
                                                                         : Theme::light();
}

void applyTheme(const Theme& chosen) {
    QCoreApplication::instance()->setProperty(darkProperty, &chosen == &Theme::dark());
    QPalette palette(chosen.panel, chosen.page);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                            QPalette::HighlightedText, QPalette::ToolTipText}) {
        palette.setColor(role, chosen.text);
    }
    palette.setColor(QPalette::Base, chosen.page);
    palette.setColor(QPalette::ToolTipBase, chosen.page);
    palette.setColor(QPalette::AlternateBase, chosen.panel);
    palette.setColor(QPalette::Highlight, chosen.highlight);
    palette.setColor(QPalette::PlaceholderText, chosen.muted);
    palette.setColor(QPalette::Link, chosen.layerTexts[Layer::Model]);
    QApplication::setPalette(palette);
    qApp->setStyleSheet(styleSheetFor(chosen));
}

QFont uiFont(int pixels, QFont::Weight weight) {
    return fontOf({"Inter", "Helvetica Neue", "DejaVu Sans"}, pixels, weight);
}

QFont literalFont(int pixels) {
    QFont font = uiFont(pixels);
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

QFont codeFont(int pixels) {
    return fontOf({"DejaVu Sans Mono", "Menlo"}, pixels, QFont::Normal);
}

} // namespace badput::ui
