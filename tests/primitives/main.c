#include "arrays.h"

int main(int argc, char **argv)
{
    const test_group groups[] = {
        {"calls", call_tests},
        {"folds", fold_tests},
        {"masses", mass_tests},
        {"movement", movement_tests},
    };
    const int status = run_test_groups(groups, COUNT(groups), argc, argv);
    forget_queues();
    return status;
}
