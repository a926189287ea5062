//! What can be chosen about a plan.

use comm_core::Route;

/// Options for [`Forest::plan_with`](crate::Forest::plan_with).
#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    pub(crate) name: Option<String>,
    pub(crate) route: Option<Route>,
}

impl PlanOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the plan in errors and traces.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Forces a route, over `STARFOREST_ROUTE`. All ranks must choose the same.
    #[must_use]
    pub fn route(mut self, route: Route) -> Self {
        self.route = Some(route);
        self
    }
}
