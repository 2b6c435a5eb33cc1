#pragma once

#include "core/run/mapping_trial.h"
#include "ui/common/latest_job.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace badput::ui {

class Table;

/// Proposes how to read a step log, shows the steps that this gives, and saves the mapping.
class MappingDialog : public QDialog {
    Q_OBJECT

public:
    MappingDialog(Path file, QWidget* parent);

    bool settled() const { return !job_.busy(); }

private:
    void showProposal(const MappingProposal& proposal);
    Mapping typed() const;
    void preview();
    void save();

    Path file_;
    QLabel* sample_;
    QLineEdit* name_;
    QComboBox* kind_;
    QComboBox* unit_;
    QLineEdit* pattern_;
    QWidget* patternRow_;
    QWidget* keyRows_;
    std::map<StepField, QComboBox*> keys_;
    Table* steps_;
    QLabel* outcome_;
    QPushButton* save_;
    MappingTrial trial_;
    LatestJob job_;
};

} // namespace badput::ui
