"""OpenCV's functions on UMat, on a full-HD photograph."""
import os

import numpy as np

from . import photo, rng

DEBIAN = "python3-opencv"
W, H = 1920, 1080
STEPS = dict(
    add="cv2.add(grey, moved)",
    addWeighted="cv2.addWeighted(grey, .3, moved, .7, 2)",
    absdiff="cv2.absdiff(grey, moved)",
    compare="cv2.compare(grey, moved, cv2.CMP_GT)",
    exp="cv2.exp(real)",
    magnitude="cv2.magnitude(real, real)",
    gray="cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)",
    hsv="cv2.cvtColor(colour, cv2.COLOR_BGR2HSV)",
    lab="cv2.cvtColor(colour, cv2.COLOR_BGR2Lab)",
    split="cv2.split(colour)",
    transpose="cv2.transpose(grey)",
    flip="cv2.flip(colour, 1)",
    sum="cv2.sumElems(grey)",
    minMaxLoc="cv2.minMaxLoc(real)",
    meanStdDev="cv2.meanStdDev(grey)",
    norm="cv2.norm(grey, moved)",
    countNonZero="cv2.countNonZero(grey)",
    reduce="cv2.reduce(real, 1, cv2.REDUCE_SUM)",
    threshold="cv2.threshold(grey, 128, 255, 0)",
    gauss5="cv2.GaussianBlur(grey, (5, 5), 0)",
    gauss11f="cv2.GaussianBlur(real, (11, 11), 2)",
    box="cv2.blur(colour, (7, 7))",
    median3="cv2.medianBlur(grey, 3)",
    median5="cv2.medianBlur(grey, 5)",
    bilateral="cv2.bilateralFilter(grey, 7, 30, 3)",
    filter2D="cv2.filter2D(real, -1, BOX.astype('f')/25)",
    sobel="cv2.Sobel(grey, cv2.CV_32F, 1, 0)",
    laplace="cv2.Laplacian(real, -1, ksize=5)",
    erode="cv2.erode(grey, BOX)",
    canny="cv2.Canny(grey, 30, 90)",
    resize="cv2.resize(colour, (900, 500))",
    resizeArea="cv2.resize(colour, (500, 300), interpolation=cv2.INTER_AREA)",
    warpAffine="cv2.warpAffine(colour, TURN, (W, H))",
    warpPersp="cv2.warpPerspective(grey, TILT, (W, H))",
    remap="cv2.remap(grey, map_x, map_y, 1)",
    pyrDown="cv2.pyrDown(colour)",
    pyrUp="cv2.pyrUp(grey)",
    equalize="cv2.equalizeHist(grey)",
    clahe="cv2.createCLAHE().apply(grey)",
    integral="cv2.integral(grey)",
    harris="cv2.cornerHarris(grey, 3, 3, .04)",
    moments="cv2.moments(grey)",
    match32="cv2.matchTemplate(grey, patch32, cv2.TM_CCOEFF_NORMED)",
    match12="cv2.matchTemplate(small, patch12, cv2.TM_SQDIFF_NORMED)",
    dft="cv2.dft(square, flags=cv2.DFT_COMPLEX_OUTPUT)",
    gemm="cv2.gemm(square, square, 1, square, 0)",
    farneback="cv2.calcOpticalFlowFarneback(small, small_moved, None, .5, 0, 15, 3, 5, 1.1, 0)",
    dis="cv2.DISOpticalFlow_create().calc(small, small_moved, None)",
    nlmeans="cv2.fastNlMeansDenoising(small, None, 10, 7, 11)",
    stereo="cv2.StereoBM_create(32, 9).compute(small, small_moved)",
    fast="cv2.FastFeatureDetector_create(50).detect(grey)",
    orb="cv2.ORB_create().detectAndCompute(grey, None)",
    gftt="cv2.goodFeaturesToTrack(grey, 200, .01, 5)",
    bf="cv2.BFMatcher().match(points, others)",
    mog2="cv2.createBackgroundSubtractorMOG2().apply(colour)",
    hog="hog.detectMultiScale(small)",
)


def run(step):
    os.environ |= dict(OPENCV_OPENCL_DEVICE=":CPU:", OPENCV_OPENCL_CACHE_ENABLE="0")
    import cv2
    colour = photo(W, H)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    moved, real, (rows, columns) = np.roll(grey, (2, 3), (0, 1)), grey.astype("f") / 255, np.mgrid[:H, :W].astype("f")
    arrays = dict(colour=colour, grey=grey, moved=moved, real=real, square=real[:512, :512],
                  patch32=grey[100:132, 100:132], patch12=grey[100:112, 100:112], small=grey[::3, ::3],
                  small_moved=moved[::3, ::3], map_x=columns * .9 + 5, map_y=rows * .9 + 7,
                  points=rng.random((500, 64), "f"), others=rng.random((500, 64), "f"))
    hog, turn = cv2.HOGDescriptor(), cv2.getRotationMatrix2D((600, 300), 20, .9)
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    names = dict(cv2=cv2, hog=hog, W=W, H=H, TURN=turn, TILT=np.vstack([turn, [1e-5, 2e-5, 1]]),
                 BOX=np.ones((5, 5), "u1"))
    eval(STEPS[step], names | {name: cv2.UMat(array.copy()) for name, array in arrays.items()})
    cv2.ocl.finish()
