// Runs a kernel through LWJGL, which passes CL_DEVICE_TYPE_ALL as an int that is extended with ones.
import static org.lwjgl.opencl.CL10.*;

import java.nio.IntBuffer;
import java.util.List;
import org.lwjgl.BufferUtils;
import org.lwjgl.opencl.*;

public class Lwjgl {
    public static void main(String[] arguments) throws Exception {
        CL.create();
        CLPlatform platform = CLPlatform.getPlatforms().get(0);
        List<CLDevice> devices = platform.getDevices(CL_DEVICE_TYPE_ALL);
        CLContext context = CLContext.createFromType(platform, CL_DEVICE_TYPE_ALL, null);
        CLCommandQueue queue = clCreateCommandQueue(context, devices.get(0), 0, null);
        String source = "kernel void k(global int *p) { p[get_global_id(0)] = 2 * get_global_id(0); }";
        CLProgram program = clCreateProgramWithSource(context, source, null);
        Util.checkCLError(clBuildProgram(program, devices.get(0), "", null));
        CLMem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, 4 * 22, null);
        CLKernel kernel = clCreateKernel(program, "k", null).setArg(0, buffer);
        Util.checkCLError(clEnqueueNDRangeKernel(queue, kernel, 1, null, BufferUtils.createPointerBuffer(1).put(0, 22),
            null, null, null));
        IntBuffer result = BufferUtils.createIntBuffer(22);
        Util.checkCLError(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, result, null, null));
        if (result.get(21) != 42) throw new AssertionError("got " + result.get(21));
        System.out.println("LWJGL ran a kernel on " + devices.get(0).getInfoString(CL_DEVICE_NAME));
    }
}
