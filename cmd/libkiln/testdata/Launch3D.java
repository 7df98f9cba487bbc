// Makes 3D launches with offsets through JNA, while other threads collect garbage and catch null-pointer exceptions.
// The JVM does both by handling SIGSEGV, which the driver must leave to it.
import com.sun.jna.Function;
import com.sun.jna.Pointer;
import java.util.concurrent.atomic.AtomicLong;

public class Launch3D {
    static final String SOURCE = """
        kernel void k(global int *out, int round) {
            size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            out[((z - 30) * 8 + y - 20) * 16 + x - 10] = round + x + 100 * y + 10000 * z;
        }""";
    static final long[] OFFSET = {10, 20, 30}, GLOBAL = {16, 8, 4}, LOCAL = {4, 2, 2};
    static final int ITEMS = 16 * 8 * 4, CL_INVALID_GLOBAL_WORK_SIZE = -63;
    static final AtomicLong caught = new AtomicLong(), collections = new AtomicLong();
    static volatile int[] maybeNull;

    static int status(String name, Object... arguments) {
        return Function.getFunction("OpenCL", name).invokeInt(arguments);
    }

    static void call(String name, Object... arguments) {
        int status = status(name, arguments);
        if (status != 0) throw new AssertionError(name + " gave " + status);
    }

    static Pointer create(String name, Object... arguments) {
        Pointer made = Function.getFunction("OpenCL", name).invokePointer(arguments);
        if (made == null) throw new AssertionError(name + " failed");
        return made;
    }

    // The null is rare, so that the compiled loop leaves finding it to the processor.
    static void catchNulls() {
        int[] some = {1};
        for (int i = 0, sum = 0; i < 20_000; i++) {
            maybeNull = i == 19_999 ? null : some;
            try {
                sum += maybeNull[0];
            } catch (NullPointerException e) {
                caught.incrementAndGet();
            }
        }
    }

    static void keep(Runnable work) {
        Thread thread = new Thread(() -> { while (true) work.run(); });
        thread.setDaemon(true);
        thread.start();
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    public static void main(String[] arguments) {
        long[] platform = new long[1], device = new long[1];
        call("clGetPlatformIDs", 1, platform, null);
        call("clGetDeviceIDs", platform[0], 0xffffffffL, 1, device, null);
        Pointer context = create("clCreateContext", null, 1, device, null, null, null);
        Pointer queue = create("clCreateCommandQueue", context, device[0], 0L, null);
        Pointer program = create("clCreateProgramWithSource", context, 1, new String[] {SOURCE}, null, null);
        call("clBuildProgram", program, 0, null, "", null, null);
        Pointer kernel = create("clCreateKernel", program, "k", null);
        Pointer buffer = create("clCreateBuffer", context, 0L, 4L * ITEMS, null, null);
        call("clSetKernelArg", kernel, 0, 8L, new Pointer[] {buffer});

        keep(Launch3D::catchNulls);
        keep(() -> {
            System.gc();
            collections.incrementAndGet();
            java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
        });

        int[] out = new int[ITEMS];
        int round = 0;
        for (; round < 500 || caught.get() < 100 || collections.get() < 20; round++) {
            call("clSetKernelArg", kernel, 1, 4L, new int[] {round});
            call("clEnqueueNDRangeKernel", queue, kernel, 3, OFFSET, GLOBAL, LOCAL, 0, null, null);
            call("clEnqueueReadBuffer", queue, buffer, 1, 0L, 4L * ITEMS, out, 0, null, null);
            for (int i = 0; i < ITEMS; i++) {
                int wanted = round + 10 + i % 16 + 100 * (20 + i / 16 % 8) + 10000 * (30 + i / 128);
                if (out[i] != wanted) throw new AssertionError("out[" + i + "] is " + out[i] + ", not " + wanted);
            }
            if (round % 100 != 0) continue;
            // The same signals on a thread that has been inside the driver.
            catchNulls();
            try {
                overflow(0);
            } catch (StackOverflowError expected) {
            }
        }
        long[] overrun = {16, Pointer.nativeValue(queue), 0};
        if (status("clEnqueueNDRangeKernel", queue, kernel, 3, null, overrun, null, 0, null,
            null) != CL_INVALID_GLOBAL_WORK_SIZE)
            throw new AssertionError("a size vector that ends in garbage was not refused");
        System.out.printf("%d launches were right, beside %d collections and %d null-pointer exceptions%n", round,
            collections.get(), caught.get());
    }
}
