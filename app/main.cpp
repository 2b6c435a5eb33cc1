#include "app/answers.h"
#include "app/command_line.h"

#include <iostream>

int main(int argc, char** argv) {
    constexpr int failed = 1;
    constexpr int badUsage = 2;
    constexpr int notPassed = 3;
    try {
        if (const auto command = badput::app::parseCommandLine({argv + 1, argv + argc})) {
            std::visit([](const auto& chosen) { badput::app::execute(chosen); }, *command);
        }
        return 0;
    } catch (const badput::app::NotPassed&) {
        return notPassed;
    } catch (const badput::UsageError& error) {
        std::cerr << "badput: " << error.what() << "\nSee badput --help.\n";
        return badUsage;
    } catch (const std::exception& error) {
        std::cerr << "badput: " << error.what() << '\n';
        return failed;
    }
}
