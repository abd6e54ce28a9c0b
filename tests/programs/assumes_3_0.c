/* Calls a 3.0 function whatever the platform's version. */
#include "test.h"

int main(void) { OK(clReleaseMemObject(NEW(clCreateBufferWithProperties, open_session().context, NULL, 0, 64, NULL))); }
