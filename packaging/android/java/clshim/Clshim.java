// SPDX-License-Identifier: MIT OR Apache-2.0
package clshim;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Loads clshim as the app's {@code libOpenCL.so}, and says whether OpenCL works.
 *
 * <p>Every method may be called from any thread, loads the library if need be, and answers even if it cannot be loaded.
 * Those that start the driver may take a while, so keep them off the main thread.
 */
public final class Clshim {
    /** What became of a call of {@link #setOption}. */
    public enum Status {
        OK,
        /** No setting has this name. */
        UNKNOWN_OPTION,
        /** The default is used, and the log names the accepted values. */
        INVALID_VALUE,
        /** The settings have been read already. */
        TOO_LATE,
        /** The library cannot be loaded. */
        NOT_LOADED
    }

    /** Which GPU backends a ggml-based app should load. {@code clshim.h} has the table. */
    public static final class Policy {
        public final boolean loadOpenCl;
        public final boolean unloadVulkan;

        private Policy(int bits) {
            loadOpenCl = (bits & 1) != 0;
            unloadVulkan = (bits & 2) != 0;
        }
    }

    /** Why the library cannot be loaded, or null if it is loaded. */
    private static final String FAILURE = loadOnce();

    private Clshim() {}

    private static String loadOnce() {
        try {
            System.loadLibrary("OpenCL");
            // Where the app has no copy for this processor, that name may lead to the phone's own library.
            nativeVersion();
            return null;
        } catch (UnsatisfiedLinkError | SecurityException error) {
            return error.toString();
        }
    }

    /** Call this before the framework that uses OpenCL starts. Returns false if the library cannot be loaded. */
    public static boolean load() {
        return FAILURE == null;
    }

    /** The library's version, or an empty string if it cannot be loaded. */
    public static String version() {
        return load() ? new String(nativeVersion(), UTF_8) : "";
    }

    /**
     * Sets a setting, such as {@code "CLSHIM_CACHE"}. A null or empty value means the default. Call it before the first
     * OpenCL call, and before the methods that start the driver.
     */
    public static Status setOption(String name, String value) {
        if (!load()) return Status.NOT_LOADED;
        if (name == null || name.indexOf('\0') >= 0) return Status.UNKNOWN_OPTION;
        if (value == null) value = "";
        if (value.indexOf('\0') >= 0) return Status.INVALID_VALUE;
        // The constants are in the order of clshim_status, which counts down from 0.
        return Status.values()[-nativeSetOption(name.getBytes(UTF_8), value.getBytes(UTF_8))];
    }

    /** Whether the app will see an OpenCL device. Starts the driver. */
    public static boolean isUsable() {
        return load() && nativeIsUsable();
    }

    /** What became of each driver that was tried, and the next step if none works. Starts the driver. */
    public static String diagnosis() {
        return load() ? new String(nativeDiagnosis(), UTF_8) : "clshim cannot be loaded: " + FAILURE + "\n";
    }

    /**
     * The policy for GPUs that are each described by one string, such as Vulkan's device name or {@code GL_RENDERER}.
     * Null strings are skipped. Without the library, both answers are false. Does not start the driver.
     */
    public static Policy policyFor(String... descriptions) {
        StringBuilder joined = new StringBuilder();
        for (String description : descriptions == null ? new String[0] : descriptions) {
            if (description != null) joined.append(description).append('\0');
        }
        return new Policy(load() ? nativePolicyFor(joined.toString().getBytes(UTF_8)) : 0);
    }

    /** The policy for the OpenCL devices that clshim finds. Starts the driver. */
    public static Policy policyForDevices() {
        return new Policy(load() ? nativePolicyForDevices() : 0);
    }

    private static native byte[] nativeVersion();

    private static native int nativeSetOption(byte[] name, byte[] value);

    private static native boolean nativeIsUsable();

    private static native byte[] nativeDiagnosis();

    private static native int nativePolicyFor(byte[] descriptions);

    private static native int nativePolicyForDevices();
}
