import itertools
from typing import Annotated, Any

import numpy as np

from outlier_app import progress
from outlier_app.kernels.elementwise import tanh
from outlier_app.kernels.linear import project
from outlier_app.kernels.threads import map_rows, one_blas_thread

from ._base import Detector, Floats, Info, Mechanism, Paper, Param
from ._effort import affordable

_LARGEST_INPUT = 0.8  # the output is a tanh, which cannot reach 1
_MOST_STEPS = 2000
_TANH_COST = 60  # in multiplications
_ROWS_PER_BLOCK = 1 << 12


class Autoencoder(Detector):
    """A row is outlying when a small neural network fails to reproduce it."""

    info = Info(
        key="autoencoder",
        name="Autoencoder",
        family="Boundary and reconstruction",
        paper=Paper(
            "Hawkins, He, Williams and Baxter, 2002",
            "Outlier detection using replicator neural networks",
            doi="10.1007/3-540-46145-0_17",
        ),
        thinks="A small network learns to copy each row through a few hidden units. It spends its "
        "limited means on the patterns that most rows share. The score is the squared error of "
        "the copy.",
        fails="With fewer units than columns it is blind to outliers that follow the main "
        "pattern. With more, it copies nearly anything, and only the edges of the data score high.",
        exact_rows=10_000,
        sample_rows=5_000,
    )
    _stored = """
        mean_:float[column] scale_:positive encoder_:float[column,n_hidden]
        hidden_bias_:float[n_hidden] decoder_:float[n_hidden,column] output_bias_:float[column]
    """
    n_hidden: Annotated[int, Param("Hidden units.", ge=1, le=256, slider=(1, 32))] = 8
    weight_decay: Annotated[
        float, Param("Penalty on large weights.", ge=0, le=100, slider=(1e-6, 0.1), log=True)
    ] = 2e-4
    n_init: Annotated[int, Param("Random starts; the best wins.", ge=1, le=100, slider=(1, 10))] = 1

    def _fit(self, X: Floats) -> None:
        self.mean_ = X.mean(axis=0)
        self.scale_ = float(np.abs(X - self.mean_).max() / _LARGEST_INPUT)
        training = _Training((X - self.mean_) / self.scale_, self.n_hidden, self.weight_decay)
        generator = self._generator()
        steps = affordable(X.size * (_TANH_COST + 5 * self.n_hidden), _MOST_STEPS, least=30)
        with one_blas_thread():
            fits = [training.run(generator, steps) for _ in range(self.n_init)]
        best = min(fits, key=lambda fit: fit.fun)
        if best.nit == steps < _MOST_STEPS:
            self.notes_.append(f"The table is large, so training stopped after {steps:,} steps.")
        encoder, decoder = training.layers(best.x)
        self.encoder_, self.hidden_bias_ = encoder[:, :-1].T.copy(), encoder[:, -1].copy()
        self.decoder_, self.output_bias_ = decoder[:, :-1].T.copy(), decoder[:, -1].copy()

    def _score(self, X: Floats) -> Floats:
        def errors(rows: Floats) -> Floats:
            return ((self._reconstructed(rows) - (rows - self.mean_)) ** 2).mean(axis=1)

        return map_rows(errors, _ROWS_PER_BLOCK, X)

    def _mechanism(self, row: Floats) -> Mechanism:
        return Mechanism(reconstruction=self.mean_ + self._reconstructed(row[None])[0])

    def _reconstructed(self, X: Floats) -> Floats:
        """The network's output for each row, relative to the mean."""
        with np.errstate(over="ignore"):
            hidden = tanh(project(X, self.mean_, self.encoder_) / self.scale_ + self.hidden_bias_)
        output = project(hidden, np.zeros(self.n_hidden), self.decoder_) + self.output_bias_
        return self.scale_ * tanh(output)


class _Training:
    """The loss and its gradient. Arrays are unit x row; a last unit of ones carries the bias."""

    def __init__(self, Z: Floats, n_hidden: int, weight_decay: float) -> None:
        n_rows, n_columns = Z.shape
        self.inputs = np.ones((n_columns + 1, n_rows))
        self.inputs[:-1] = Z.T
        self.hidden = np.ones((n_hidden + 1, n_rows))
        self.is_weight = np.ones(n_hidden * (n_columns + 1) + n_columns * (n_hidden + 1))
        for layer in self.layers(self.is_weight):
            layer[:, -1] = 0
        self.decay = weight_decay * self.is_weight

    def layers(self, weights: Floats) -> tuple[Floats, Floats]:
        """The encoder and the decoder, as views of one vector."""
        split = (len(self.hidden) - 1) * len(self.inputs)
        return (
            weights[:split].reshape(-1, len(self.inputs)),
            weights[split:].reshape(-1, len(self.hidden)),
        )

    def run(self, generator: np.random.Generator, steps: int) -> Any:
        """Train from one random start."""
        from scipy.optimize import minimize  # slow to import

        taken = itertools.count(1)
        return minimize(
            self.loss,
            generator.normal(0, 0.1, len(self.is_weight)) * self.is_weight,
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: progress.report("Training the network", next(taken) / steps),
            options={"ftol": 1e-13, "gtol": 1e-9, "maxiter": steps},
        )

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        encoder, decoder = self.layers(weights)
        n_rows = self.inputs.shape[1]
        hidden = self.hidden[:-1] = tanh(encoder @ self.inputs)
        output = tanh(decoder @ self.hidden)
        errors = output - self.inputs[:-1]
        output_deltas = errors * (1 - output * output)
        hidden_deltas = (decoder[:, :-1].T @ output_deltas) * (1 - hidden * hidden)
        gradient = np.concatenate(
            [hidden_deltas @ self.inputs.T, output_deltas @ self.hidden.T], axis=None
        )
        penalty = self.decay * weights
        loss = (np.vdot(errors, errors) / n_rows + penalty @ weights) / 2
        return loss, gradient / n_rows + penalty
