#pragma once

#include "core/model/records.h"

#include <QWidget>

#include <vector>

namespace badput::ui {

/// A cited line in full, between its neighbours cut to one row each.
class SourceLines : public QWidget {
    Q_OBJECT

public:
    SourceLines();

    /// Line 0 has no number: it is a record as stored, not a line of a file.
    void setLines(std::vector<Excerpt> lines, std::int64_t cited);
    const std::vector<Excerpt>& lines() const { return lines_; }
    QString citedText() const;

    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int numberWidth() const;
    int heightOf(const Excerpt& line, int width) const;

    std::vector<Excerpt> lines_;
    std::int64_t cited_ = 0;
};

} // namespace badput::ui
