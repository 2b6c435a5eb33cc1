#pragma once

#include "ui/common/session.h"

#include <QFrame>

namespace badput::ui {

/// One piece of evidence: what it shows, its file and line, and that line in its context.
class EvidenceCard : public QFrame {
    Q_OBJECT

public:
    EvidenceCard(Session& session, const Evidence& evidence);

private:
    LatestJob job_;
};

} // namespace badput::ui
