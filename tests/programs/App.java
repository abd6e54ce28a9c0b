import clshim.Clshim;

/** Uses the AAR's class as an app would. Takes pairs of a setting and its value. */
public class App {
    static void print(String what, Clshim.Policy policy) {
        System.out.println(what + ": OpenCL " + policy.loadOpenCl + ", unload Vulkan " + policy.unloadVulkan);
    }

    public static void main(String[] args) {
        System.out.println("loaded " + Clshim.load() + ", version '" + Clshim.version() + "'");
        print("new", Clshim.policyFor("Mali-G710", null, "Adreno (TM) 830"));
        print("old", Clshim.policyFor("Adreno (TM) 830", "Adreno (TM) 610"));
        print("none", Clshim.policyFor());
        System.out.println("options: " + Clshim.setOption("CLSHIM_NONSENSE", "1") + " "
            + Clshim.setOption("CLSHIM_WRAP", "sometimes") + " " + Clshim.setOption("CLSHIM_WRAP", null));
        for (int i = 0; i + 1 < args.length; i += 2) Clshim.setOption(args[i], args[i + 1]);
        System.out.println("usable " + Clshim.isUsable());
        print("devices", Clshim.policyForDevices());
        System.out.print(Clshim.diagnosis());
        System.out.println("afterwards: " + Clshim.setOption("CLSHIM_LOG", "off"));
    }
}
