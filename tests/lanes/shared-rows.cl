// A matrix times its own transpose: the rows of a gang share one side's records, and hang over the range's edges.
kernel void product(global const int *a, global int *c, int n) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    #pragma unroll 1
    for (int k = 0; k < n; k++) sum += a[y * n + k] * a[x * n + k];
    c[y * get_global_size(0) + x] = sum;
}

//! run global=21,14
//! arg a count=777 = 3 1 4 1 5 9 2
//! arg c = 294*0
//! arg n = 37
//! want c count=294 = 695 418 414 434 432 398 434 695 418 414 434 432 398 434 695 418 414 434 432 398 434 418 702 434 401 433 434 428 418 702 434 401 433 434 428 418 702 434 401 433 434 428 414 434 791 442 431 475 488 414 434 791 442 431 475 488 414 434 791 442 431 475 488 434 401 442 698 419 407 449 434 401 442 698 419 407 449 434 401 442 698 419 407 449 432 433 431 419 702 426 407 432 433 431 419 702 426 407 432 433 431 419 702 426 407 398 434 475 407 426 711 424 398 434 475 407 426 711 424 398 434 475 407 426 711 424 434 428 488 449 407 424 770 434 428 488 449 407 424 770 434 428 488 449 407 424 770
