"""MCD and log-F0 RMSE on pysptk, pyworld and fastdtw: the oracle for ours."""

import numpy as np
from scipy.spatial.distance import euclidean

from benchmarks.peers import import_recipe

ORDER_AND_WARP = {16000: (23, 0.42), 22050: (34, 0.45), 24000: (34, 0.46)}


def _pairs(a, b):
    return np.array(import_recipe().fastdtw.fastdtw(a, b, dist=euclidean)[1]).T


def mel_cepstra(speech):
    pysptk, (audio, rate) = import_recipe().pysptk, speech
    frames = np.lib.stride_tricks.sliding_window_view(audio, 1024)[::256] * pysptk.hamming(1024)
    return pysptk.mcep(frames, *ORDER_AND_WARP[rate], eps=1e-6, etype=1)


def pitched(speech):
    peers, audio, rate = import_recipe(), speech.audio.astype(float) * 2**15, speech.sample_rate
    hertz, times = peers.pyworld.harvest(audio, rate, 40, 800, 256 / rate * 1000)
    envelope = peers.pyworld.cheaptrick(audio, hertz, times, rate, fft_size=1024)
    return hertz, peers.pysptk.sp2mc(envelope, *ORDER_AND_WARP[rate])


def mcd(spoken, recorded):
    a, b = mel_cepstra(spoken), mel_cepstra(recorded)
    i, j = _pairs(a, b)
    return np.mean(10 / np.log(10) * np.sqrt(2 * np.square(a[i] - b[j]).sum(1)))


def log_f0_rmse(spoken, recorded):
    (f, a), (g, b) = pitched(spoken), pitched(recorded)
    return np.sqrt(np.mean([np.log(f[i] / g[j]) ** 2 for i, j in _pairs(a, b).T if f[i] and g[j]]))
