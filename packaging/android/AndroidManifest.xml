<?xml version="1.0" encoding="utf-8"?>
<!-- Merged into the app's manifest. From Android 12, an app can open only the vendor libraries that it declares. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="clshim.opencl">
  <uses-sdk android:minSdkVersion="24" />
  <application>
    <uses-native-library android:name="libOpenCL.so" android:required="false" />
    <uses-native-library android:name="libOpenCL-pixel.so" android:required="false" />
    <uses-native-library android:name="libOpenCL-car.so" android:required="false" />
    <uses-native-library android:name="libOpenCL_system.so" android:required="false" />
    <uses-native-library android:name="libOpenCL_adreno.so" android:required="false" />
    <uses-native-library android:name="libGLES_mali.so" android:required="false" />
    <uses-native-library android:name="libmali.so" android:required="false" />
    <uses-native-library android:name="libPVROCL.so" android:required="false" />
    <uses-native-library android:name="libSGPUOpenCL.so" android:required="false" />
    <uses-native-library android:name="libhvgr_v200.so" android:required="false" />
  </application>
</manifest>
