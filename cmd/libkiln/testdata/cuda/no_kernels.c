// An OpenACC program that only moves data must get the device too.
#include <openacc.h>

int main(void) {
	int value = 0;
	return acc_copyin(&value, sizeof value) == &value;
}
