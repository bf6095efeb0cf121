#include "../primitives/arrays.h"
#include "sweep.h"

int main(int argc, char **argv)
{
    const test_group groups[] = {{"host", host_tests},
                                 {"engine", engine_tests},
                                 {"queues", queue_tests},
                                 {"ranks", rank_tests},
                                 {"slow", tuner_tests}};
    const int status = run_test_groups(groups, COUNT(groups), argc, argv);
    forget_queues();
    return status;
}
