# %% [markdown]
# # The perceptron in five steps
#
# Run this as a script, or cell by cell in an editor that knows `# %%`. Pictures go to the current folder.
#
# ## 1. Three points
#
# Start from w = 0, b = 0. A row with y(w·x + b) ≤ 0 is a mistake, and then w += y·x and b += y.

# %%
from novikoff import DualPerceptron, Perceptron, plot, separability

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
primal = Perceptron(trace=True).fit(X, y)
print(primal.trace_, primal.message_, sep="\n")
plot.animate(primal, "three_points.html")

# %% [markdown]
# The answer depends on the order of the rows. This order gives another separator, just as right.

# %%
other = Perceptron().fit(X, y, order=[0, 2, 2, 2, 1, 2, 2, 2, 0, 2, 2])
print("Another order gives", other.coef_[0], other.intercept_[0])

# %% [markdown]
# ## 2. The dual form
#
# w is only ever a sum of rows, so it is enough to count each row's updates, in α. Scores then need only the
# inner products between rows: the Gram matrix.

# %%
dual = DualPerceptron(trace=True).fit(X, y)
print(dual.gram(X), dual.trace_, sep="\n")
print("w = Σ α·y·x =", (dual.alpha_ * y) @ X)

# %% [markdown]
# ## 3. Why it stops
#
# If a line separates the classes, Novikoff's theorem allows at most (R/γ)² updates, in any order.

# %%
proof = separability(X, y)
print(proof)
print(f"{primal.n_updates_} updates, of the {proof.mistake_bound:.0f} allowed")
plot.separability(proof, X, y).save("widest.png")
plot.history(primal).save("history.png")

# %% [markdown]
# ## 4. When it cannot stop
#
# In XOR, the midpoint of one class is also the midpoint of the other. No line can have that point on both of
# its sides, so the rule would run for ever.

# %%
X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1]
proof = separability(X, y)
print(proof)
plot.separability(proof, X, y).save("conflict.png")

# %% [markdown]
# ## 5. A kernel
#
# The dual form needs only inner products, so we may use those of a richer space. There XOR is separable.

# %%
curved = DualPerceptron(kernel="rbf").fit(X, y)
print(curved.message_, "It predicts", curved.predict(X))
plot.boundary(curved, X, y).save("kernel.png")
